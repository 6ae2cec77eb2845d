import { join } from 'node:path';
import { cached } from './cache.js';
import { run, step } from './step.js';
import { which, type Tool } from './tool.js';

const GET_MICROMAMBA = 'bash <(curl -L https://micro.mamba.pm/install.sh)';

interface CondaToolProps extends Omit<Tool, 'install'> {
  /** This names a package of conda-forge and its exact version. */
  readonly package: `${string}=${string}`;
}

/** Declares a tool that is installed from conda-forge. */
export function condaTool({ package: pin, ...tool }: CondaToolProps): Tool {
  const [name = pin, version = ''] = pin.split('=');

  async function fill(folder: string): Promise<void> {
    if (!which('micromamba')) {
      const wanted = tool.version ? ` (${tool.version.atLeast} or later)` : '';
      throw new Error(
        `Missing ${tool.commands.join(', ')}${wanted}: add to PATH, or install micromamba ` +
          `with \`${GET_MICROMAMBA}\` and set-up will do the rest.`,
      );
    }
    const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
    await step(`Installing ${name} ${version} from conda-forge`, 'under a minute', () =>
      run('micromamba', ['create', ...flags, '--prefix', join(folder, 'prefix'), pin]),
    );
  }

  return { ...tool, install: async () => join(await cached(name, pin, fill), 'prefix/bin') };
}
