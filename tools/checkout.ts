import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

// Tests import this file from tools/, and programs from dist/tools/.
const parent = fileURLToPath(new URL('..', import.meta.url));
const root = existsSync(join(parent, 'tools/run')) ? parent : join(parent, '..');

/** Returns the absolute path of a file in the repository. */
export function inCheckout(...path: string[]): string {
  return join(root, ...path);
}

/** Returns the folder with other projects' files, such as their CRDs. It may not exist. */
export function sharedDir(): string {
  return resolve(root, process.env.SHARED_DIR ?? '../shared');
}

/** Returns the version in the package.json of `folder`. The chart and the image share it. */
export function packageVersion(folder = root): string {
  const text = readFileSync(join(folder, 'package.json'), 'utf8');
  return (JSON.parse(text) as { version: string }).version;
}
