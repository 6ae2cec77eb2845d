// Usage: node tools/bootstrap/main.js tools/images/operator-root.js FOLDER
import { addBuild, addDependencies, addPulumi } from './operator-files.js';

const [root] = process.argv.slice(2);
if (!root) throw new Error("Name the folder to fill with the operator's files.");
for (const add of [addPulumi, addDependencies, addBuild]) await add(root);
