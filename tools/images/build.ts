import { checkMachine } from '../node/requirements.js';
import { glanceImage, RELEASES } from './glance.js';

await checkMachine();
const asked = process.argv.slice(2);
for (const release of asked.length > 0 ? asked : RELEASES) {
  console.log((await glanceImage(release)).archive);
}
