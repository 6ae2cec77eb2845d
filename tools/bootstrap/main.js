// Usage: node tools/bootstrap/main.js [PROGRAM [ARGUMENT...]]
// Prepares the checkout, then runs PROGRAM, a path in the build such as tools/demo/main.js.
// This folder is plain JavaScript, because it runs before anything is installed or compiled.
import { prepare } from './prepare.js';

const [major, minor] = process.versions.node.split('.').map(Number);

try {
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new Error(`Node.js ${process.versions.node} is too old: install 20.19 or later.`);
  }
  await prepare();
  const [program] = process.argv.splice(2, 1);
  if (program) await import(new URL(`../../dist/${program}`, import.meta.url).href);
} catch (error) {
  // A subclass such as TypeError is a bug, and its stack is wanted.
  console.error(error.name === 'Error' ? error.message : error);
  process.exit(1);
}
