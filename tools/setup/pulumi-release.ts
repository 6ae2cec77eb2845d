/**
 * Downloads Pulumi's released binaries, which takes seconds where compiling them takes minutes. Each
 * archive is checked against the SHA-256 list that its release publishes. That detects a damaged
 * download, but not a server that alters both files.
 */
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from './cache.js';
import { sha256Of } from './checksum.js';
import { run, step } from './step.js';

export const CLI_VERSION = '3.245.0';
export const PROVIDER_VERSION = '4.25.0';
export const PROVIDER = 'pulumi-resource-kubernetes';

const OFFICIAL_SERVER = 'https://github.com/pulumi';

/** curl gives up on a server that is unreachable or stalls, and makes no second attempt. */
const CURL = [
  ...['--fail', '--silent', '--show-error', '--location'],
  ...['--connect-timeout', '10', '--speed-limit', '1000', '--speed-time', '20'],
];

export interface ReleaseArchive {
  /** This is the path of the release's files on the server. */
  readonly release: string;
  readonly name: string;
  /** This file of the release lists the checksums of the others. */
  readonly checksums: string;
  /** These are the paths, in the archive, of the binaries that we need. */
  readonly binaries: readonly string[];
}

/** Returns the archives for this machine, or for the architecture that `GOARCH` names. */
export function releaseArchives(): ReleaseArchive[] {
  const os = process.platform;
  const arch = (process.env.GOARCH || process.arch).replace('x64', 'amd64');
  return [
    {
      release: `pulumi/releases/download/v${CLI_VERSION}`,
      name: `pulumi-v${CLI_VERSION}-${os}-${arch.replace('amd64', 'x64')}.tar.gz`,
      checksums: `pulumi-${CLI_VERSION}-checksums.txt`,
      binaries: ['pulumi/pulumi', 'pulumi/pulumi-language-yaml'],
    },
    {
      release: `pulumi-kubernetes/releases/download/v${PROVIDER_VERSION}`,
      name: `${PROVIDER}-v${PROVIDER_VERSION}-${os}-${arch}.tar.gz`,
      checksums: `pulumi-kubernetes_${PROVIDER_VERSION}_checksums.txt`,
      binaries: [PROVIDER],
    },
  ];
}

/** Returns a cached folder with the CLI, its YAML host and the provider. */
export async function downloadPulumi(): Promise<string> {
  const server = (process.env.GLANCE_OPERATOR_PULUMI_MIRROR || OFFICIAL_SERVER).replace(/\/$/, '');
  const archives = releaseArchives();
  const entry = await cached('pulumi-release', archives, async (cwd) => {
    await mkdir(join(cwd, 'bin'));
    await step(`Downloading Pulumi ${CLI_VERSION}`, 'under a minute', async () => {
      for (const archive of archives) {
        await download(`${server}/${archive.release}`, archive, cwd);
        await unpack(archive, cwd);
      }
    });
  });
  return join(entry, 'bin');
}

async function download(url: string, archive: ReleaseArchive, cwd: string): Promise<void> {
  const { name, checksums } = archive;
  const get = (file: string) => run('curl', [...CURL, '--output', file, `${url}/${file}`], { cwd });
  await get(checksums);
  const lines = (await readFile(join(cwd, checksums), 'utf8')).split('\n');
  const [listed] = lines.map((line) => line.split(/\s+\*?/)).find(([, of]) => of === name) ?? [];
  if (!listed) throw new Error(`${checksums} does not list ${name}.`);
  await get(name);
  const actual = await sha256Of(join(cwd, name));
  if (actual !== listed) {
    throw new Error(`${name} was discarded, because its SHA-256 is ${actual} and not ${listed}.`);
  }
}

async function unpack({ name, binaries }: ReleaseArchive, cwd: string): Promise<void> {
  const depth = (binaries[0] ?? '').split('/').length - 1;
  const flags = ['--no-same-owner', `--strip-components=${depth}`, '-C', 'bin'];
  await run('tar', ['-xzf', name, ...flags, ...binaries], { cwd });
  await rm(join(cwd, name));
}
