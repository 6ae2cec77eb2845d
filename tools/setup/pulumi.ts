import { existsSync } from 'node:fs';
import { copyFile, cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../crds/errors.js';
import { inCheckout } from '../checkout.js';
import { cached, entryOf } from './cache.js';
import { go } from './go.js';
import { CLI_VERSION, downloadPulumi, PROVIDER, PROVIDER_VERSION } from './pulumi-release.js';
import { run, step } from './step.js';
import { isOnPath, useTools, type Tool } from './tool.js';

const PROVIDER_MODULE = 'github.com/pulumi/pulumi-kubernetes/provider/v4';

const MODULE = inCheckout('tools/setup/pulumi');
const MODULE_FILES = ['go.mod', 'go.sum', `${PROVIDER}/main.go`];

const COMMON_FLAGS = ['-trimpath', '-buildvcs=false', '-gcflags=all=-dwarf=false'];
const GO_ENV = { CGO_ENABLED: '0', GOGC: '400', GOWORK: 'off' };

const GO_BUILD = [
  'build',
  ...COMMON_FLAGS,
  // The provider's SDK is huge, generated and hardly called; optimizing it takes minutes.
  '-gcflags=github.com/pulumi/pulumi-kubernetes/sdk/...=-N -l -dwarf=false',
  `-ldflags=-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${CLI_VERSION}`,
  '-o=bin/',
  'github.com/pulumi/pulumi/pkg/v3/cmd/pulumi',
  'github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml',
  `./${PROVIDER}`,
];

const HOW_TO_SKIP =
  `To skip this build, install Pulumi ${CLI_VERSION} or later ` +
  '(https://www.pulumi.com/docs/install/).';

const cli: Tool = {
  commands: ['pulumi'],
  version: { args: ['version'], atLeast: CLI_VERSION },
  install: installPulumi,
};

const plugins: Tool = { commands: ['pulumi-language-yaml', PROVIDER], install: installPulumi };
const downloadedProvider: Tool = { commands: [PROVIDER], install: downloadProvider };

/** Puts Pulumi and its Kubernetes provider on PATH. An official CLI brings its own YAML host. */
export async function usePulumi(): Promise<void> {
  if (await isOnPath(cli)) await useTools(downloadedProvider);
  else await useTools(cli, plugins);
}

/**
 * Returns a folder with the CLI, its YAML host and the provider, as static binaries. They are the
 * released ones if those can be had, and are compiled otherwise.
 */
export async function installPulumi(): Promise<string> {
  const sources = await Promise.all(
    MODULE_FILES.map((file) => readFile(join(MODULE, file), 'utf8')),
  );
  const inputs = [sources, GO_BUILD];
  // A machine that had to compile them once would otherwise try the download at every command.
  if (existsSync(entryOf('pulumi', inputs))) return buildPulumi(inputs);
  return downloadPulumi().catch((error: unknown) => {
    process.stderr.write(`Pulumi's released binaries cannot be had: ${messageOf(error)}\n`);
    return buildPulumi(inputs);
  });
}

async function buildPulumi(inputs: unknown): Promise<string> {
  const entry = await cached('pulumi', inputs, async (cwd) => {
    process.stderr.write(`Pulumi has to be built from its Go modules, once. ${HOW_TO_SKIP}\n`);
    await useTools(go);
    await cp(MODULE, cwd, { recursive: true });
    const options = { cwd, env: GO_ENV };
    await step(`Building Pulumi ${CLI_VERSION}`, 'about 11 minutes on two cores', async () => {
      const download = await run('go', ['mod', 'download', '-json', PROVIDER_MODULE], options);
      const { Dir: provider } = JSON.parse(download) as { Dir: string };
      const schema = join(PROVIDER, 'schema.json');
      await copyFile(join(provider, 'cmd', schema), join(cwd, schema));
      await run('go', GO_BUILD, options);
    });
  });
  return join(entry, 'bin');
}

/** Builds a one-file program on the libraries that Pulumi's build has pinned. */
export async function buildWithPulumisModules(name: string, main: string): Promise<string> {
  const sources = await Promise.all(
    [main, join(MODULE, 'go.sum')].map((file) => readFile(file, 'utf8')),
  );
  const entry = await cached(name, sources, async (folder) => {
    await useTools(go);
    const args = ['build', ...COMMON_FLAGS, `-o=${join(folder, name)}`, main];
    await step(`Building ${name}`, 'up to two minutes', () =>
      run('go', args, { cwd: MODULE, env: GO_ENV }),
    );
  });
  return join(entry, name);
}

/** Has an installed Pulumi download the provider, into our cache instead of the user's own. */
async function downloadProvider(): Promise<string> {
  const plugin = ['resource', 'kubernetes', `v${PROVIDER_VERSION}`];
  const entry = await cached('pulumi-plugins', plugin, async (folder) => {
    const env = { PULUMI_HOME: folder, PULUMI_SKIP_UPDATE_CHECK: 'true' };
    await step("Downloading Pulumi's Kubernetes provider", 'under a minute', () =>
      run('pulumi', ['plugin', 'install', ...plugin], { env }),
    ).catch((error: unknown) => {
      const remedy = `Put ${PROVIDER} on PATH, or take pulumi off it to have both built.`;
      throw new Error(`${(error as Error).message}\n${remedy}`);
    });
  });
  return join(entry, 'plugins', plugin.join('-'));
}
