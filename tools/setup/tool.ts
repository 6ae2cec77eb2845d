import { existsSync, statSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { cached } from './cache.js';
import { run } from './step.js';

/** Commands that are taken from PATH when they suit, and installed into the cache otherwise. */
export interface Tool {
  readonly commands: readonly [string, ...string[]];
  /** `args` make the first command print its version, which must be `atLeast` or later. */
  readonly version?: {
    readonly args: readonly string[];
    readonly atLeast: string;
    /** Refuses later versions too, for tests of one that was chosen. */
    readonly exact?: boolean;
  };
  /** Returns a folder that holds the commands. */
  install(): Promise<string>;
}

/** Puts the tools on this process's PATH, installing those that are missing. */
export async function useTools(...tools: readonly Tool[]): Promise<void> {
  for (const tool of tools) {
    if (!(await isOnPath(tool)))
      prependToPath(await linkCommands(tool.commands, await tool.install()));
  }
}

export function prependToPath(folder: string): void {
  process.env.PATH = [folder, ...searchPath().filter((other) => other !== folder)].join(delimiter);
}

export function which(command: string): string | undefined {
  return searchPath()
    .map((folder) => join(folder, command))
    .find((path) => existsSync(path) && statSync(path).isFile());
}

function searchPath(): string[] {
  return process.env.PATH?.split(delimiter) ?? [];
}

export async function isOnPath({ commands, version }: Tool): Promise<boolean> {
  const [first, ...others] = commands.map(which);
  if (!first || others.includes(undefined)) return false;
  if (!version) return true;
  const found = await versionOf(first, version.args).catch(() => '');
  if (version.exact) return found === version.atLeast;
  return found.localeCompare(version.atLeast, 'en', { numeric: true }) >= 0;
}

/** The answer is cached, because these binaries are large and slow to start. */
async function versionOf(binary: string, args: readonly string[]): Promise<string> {
  const { size, mtimeMs } = statSync(binary);
  const entry = await cached('version', [binary, size, mtimeMs, args], async (folder) => {
    const env = { PULUMI_SKIP_UPDATE_CHECK: 'true' };
    await writeFile(join(folder, 'output'), await run(binary, args, { env, timeout: 60_000 }));
  });
  return /\d+\.\d+(\.\d+)?/.exec(await readFile(join(entry, 'output'), 'utf8'))?.[0] ?? '';
}

/**
 * Returns a folder of links to just these commands, so that the package's other commands shadow
 * nothing on PATH.
 */
async function linkCommands(commands: readonly string[], installed: string): Promise<string> {
  const entry = await cached('commands', [commands, installed], async (folder) => {
    await mkdir(join(folder, 'bin'));
    for (const name of commands) await symlink(join(installed, name), join(folder, 'bin', name));
  });
  return join(entry, 'bin');
}
