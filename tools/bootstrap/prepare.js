import { fileURLToPath } from 'node:url';
import { build } from './build.js';
import { installDependencies } from './dependencies.js';
import { withLock } from './lock.js';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** Brings node_modules/ and dist/ up to date. */
export function prepare() {
  return withLock(CHECKOUT, async () => {
    installDependencies(CHECKOUT);
    await build(CHECKOUT);
  });
}
