import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

// Tests import this file from tools/, and programs from dist/tools/.
const parent = fileURLToPath(new URL('..', import.meta.url));
const root = existsSync(join(parent, 'tools/run')) ? parent : join(parent, '..');

/** The absolute path of a file in the repository. */
export function inCheckout(...path: string[]): string {
  return join(root, ...path);
}

/** Where other projects' files, such as neighbours' CRDs, are looked for. It may be absent. */
export function sharedDir(): string {
  return resolve(root, process.env.SHARED_DIR ?? '../shared');
}
