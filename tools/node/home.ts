import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheRoot } from '../setup/cache.js';
import { cgroupsFor, createCgroups, removeCgroup } from './cgroups.js';

const CGROUP_LIST = 'cgroups.json';

/** All that a node has outside its namespaces. It is named after the process that started it. */
export interface Home {
  readonly folder: string;
  readonly cgroups: readonly string[];
}

export async function createHome(): Promise<Home> {
  const homes = join(cacheRoot(), 'nodes');
  await mkdir(homes, { recursive: true });
  for (const owner of await readdir(homes)) {
    const abandoned = owner === String(process.pid) || !existsSync(join('/proc', owner));
    // Another start may be sweeping too, and what stays now is tried again next time.
    if (abandoned) await removeHome(join(homes, owner)).catch(() => undefined);
  }

  const folder = join(homes, String(process.pid));
  const cgroups = await cgroupsFor(`glance-node-${process.pid}`);
  await mkdir(join(folder, 'logs'), { recursive: true });
  await writeFile(join(folder, CGROUP_LIST), JSON.stringify(cgroups));
  await createCgroups(cgroups);
  return { folder, cgroups };
}

export async function removeHome(folder: string): Promise<void> {
  const list = join(folder, CGROUP_LIST);
  const cgroups = existsSync(list) ? (JSON.parse(await readFile(list, 'utf8')) as string[]) : [];
  for (const cgroup of cgroups) await removeCgroup(cgroup);
  await rm(folder, { recursive: true, force: true });
}
