import { cp, mkdir, readdir, readFile, realpath, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { inCheckout } from '../checkout.js';
import { condaTool } from '../setup/conda.js';
import { installPulumi } from '../setup/pulumi.js';
import { buildImage, type Image } from './image.js';
import { debianLayer, filesLayer } from './layers.js';
import {
  addBuild,
  addDependencies,
  addPulumi,
  BUILT_FOLDERS,
  NPM_FILES,
} from './operator-files.js';

export const node = condaTool({ package: 'nodejs=24.16.0', commands: ['node'] });

/** A test checks that the Dockerfile has the same values. */
export const OPERATOR_IMAGE = {
  packages: ['ca-certificates', 'tini'],
  user: 65532,
  entrypoint: ['/usr/bin/tini', '--', 'glance-operator'],
  command: ['run'],
} as const;

/**
 * Assembles the same files as the Dockerfile does, in cached layers. After an edit this takes
 * seconds, whereas `dockerfiles.ts` takes minutes.
 */
export async function operatorImage(): Promise<Image> {
  const { packages, ...config } = OPERATOR_IMAGE;
  const user = { name: 'nonroot', id: config.user };
  const layers = await Promise.all([
    debianLayer({ name: 'operator', packages, user }),
    nodeLayer(),
    filesLayer('operator-pulumi', await installPulumi(), addPulumi),
    filesLayer('operator-dependencies', await contentsOf(NPM_FILES), addDependencies),
    filesLayer('operator-build', await contentsOf(await builtFiles()), addBuild),
  ]);
  const env = { PATH: '/usr/local/bin:/usr/bin:/bin' };
  return buildImage({ name: 'glance-operator', tag: 'dev', layers, env, ...config });
}

export async function nodeLayer(): Promise<string> {
  const prefix = dirname(await node.install());
  return filesLayer('operator-node', [prefix], async (root) => {
    // conda-forge's Node finds its libraries in ../lib.
    const home = join(root, 'opt/node');
    await cp(join(prefix, 'lib'), join(home, 'lib'), {
      recursive: true,
      verbatimSymlinks: true,
      filter: (path) => path === join(prefix, 'lib') || /\.so(\.|$)/.test(path),
    });
    await cp(join(prefix, 'bin/node'), join(home, 'bin/node'));
    // Node's OpenSSL looks for its settings below the prefix where it was installed. It accepts a
    // missing file but not a folder that it may not enter.
    await mkdir(join(root, await realpath(prefix)), { recursive: true });
    await mkdir(join(root, 'usr/local/bin'), { recursive: true });
    await symlink('/opt/node/bin/node', join(root, 'usr/local/bin/node'));
  });
}

export async function builtFiles(): Promise<string[]> {
  const listings = BUILT_FOLDERS.map(async (folder) =>
    (await readdir(inCheckout(folder), { recursive: true })).map((name) => join(folder, name)),
  );
  return (await Promise.all(listings))
    .flat()
    .filter((path) => path.endsWith('.js'))
    .sort();
}

export function contentsOf(paths: readonly string[]): Promise<string[][]> {
  return Promise.all(paths.map(async (path) => [path, await readFile(inCheckout(path), 'utf8')]));
}
