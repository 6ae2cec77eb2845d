/**
 * Provides the Garage that the tests and the real node run. It is conda-forge's build, unless the
 * variable `GARAGE_VERSION` names another release, which is then built from its crates.
 */
import { join } from 'node:path';
import { cached } from './cache.js';
import { condaTool } from './conda.js';
import { run, step } from './step.js';
import { type Tool, which } from './tool.js';

const PACKAGED_VERSION = '2.2.0';

export const GARAGE_VERSION = process.env.GARAGE_VERSION ?? PACKAGED_VERSION;

const CARGO_INSTALL = [
  'install',
  `garage@${GARAGE_VERSION}`,
  '--locked',
  '--features=kubernetes-discovery,consul-discovery',
  // The tests move little data, so a build that takes half as long is worth a slower program.
  '--config=profile.release.opt-level=1',
];

const builtFromCrates: Tool = {
  commands: ['garage'],
  version: { args: ['--version'], atLeast: GARAGE_VERSION },
  async install() {
    const entry = await cached('garage', CARGO_INSTALL, async (folder) => {
      if (!which('cargo'))
        throw new Error(`Garage ${GARAGE_VERSION} is built with cargo: see https://rustup.rs.`);
      await step(`Building Garage ${GARAGE_VERSION}`, 'about 10 minutes on two cores', () =>
        run('cargo', [...CARGO_INSTALL, `--root=${folder}`], {
          env: { GIT_VERSION: `v${GARAGE_VERSION}` },
        }),
      );
    });
    return join(entry, 'bin');
  },
};

export const garageTool =
  GARAGE_VERSION === PACKAGED_VERSION
    ? condaTool({ package: `garage=${PACKAGED_VERSION}`, commands: ['garage'] })
    : builtFromCrates;
