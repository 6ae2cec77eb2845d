import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { withLock } from '../bootstrap/lock.js';

/** Returns the folder in which tools are kept. All checkouts of one user share it. */
export function cacheRoot(): string {
  const { GLANCE_OPERATOR_CACHE: chosen, XDG_CACHE_HOME: caches } = process.env;
  if (chosen) return resolve(chosen);
  return caches ? resolve(caches, 'glance-operator') : join(homedir(), '.cache/glance-operator');
}

/** Returns the path that an entry has, or will have once it is complete. */
export function entryOf(name: string, inputs: unknown): string {
  const digest = createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
  return join(cacheRoot(), `${name}-${digest.slice(0, 12)}`);
}

/**
 * Returns the cache's folder for `name` and `inputs`, calling `fill` with an empty folder if there
 * is none yet. An entry appears whole or not at all.
 */
export async function cached(
  name: string,
  inputs: unknown,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const entry = entryOf(name, inputs);
  if (existsSync(entry)) return entry;

  return withLock(entry, async () => {
    if (existsSync(entry)) return entry;
    await mkdir(cacheRoot(), { recursive: true });
    await removeAttempts(entry);
    // Conda prefixes and virtualenvs cannot be moved, so a link publishes the finished folder.
    const attempt = await mkdtemp(`${entry}.`);
    try {
      await fill(attempt);
    } catch (error) {
      await removeAttempts(entry);
      throw error;
    }
    await symlink(basename(attempt), entry);
    return entry;
  });
}

async function removeAttempts(entry: string): Promise<void> {
  const names = (await readdir(cacheRoot())).filter((name) => name.startsWith(basename(entry)));
  for (const name of names) {
    await rm(join(cacheRoot(), name), { recursive: true, force: true, maxRetries: 3 });
  }
}
