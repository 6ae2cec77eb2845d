import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { cached } from '../setup/cache.js';
import { run } from '../setup/step.js';

/** A reserved name that resolves nowhere: these images are imported, never pulled. */
const REGISTRY = 'images.test';
const ARCHIVE = 'image.tar';

export interface Image {
  readonly repository: string;
  readonly tag: string;
  /** The path of an OCI archive. */
  readonly archive: string;
}

export interface ImageProps {
  readonly name: string;
  readonly tag: string;
  /** Tar files from the cache, lowest first. Their paths stand for their content. */
  readonly layers: readonly string[];
  /** The numeric user and group that the image runs as. */
  readonly user: number;
  readonly env?: Readonly<Record<string, string>>;
  readonly entrypoint?: readonly string[];
  readonly command?: readonly string[];
}

export function repositoryOf(name: string): string {
  return `${REGISTRY}/${name}`;
}

/** Stacks layers into a cached OCI archive, with no container engine. */
export async function buildImage(props: ImageProps): Promise<Image> {
  const { name, tag, layers, user, env = {}, entrypoint = [], command = [] } = props;
  const image = ['--image', `layout:${tag}`];
  const config = [
    `--config.user=${user}:${user}`,
    ...Object.entries(env).map(([key, value]) => `--config.env=${key}=${value}`),
    ...entrypoint.map((word) => `--config.entrypoint=${word}`),
    ...command.map((word) => `--config.cmd=${word}`),
  ];
  const entry = await cached(`image-${basename(name)}-${tag}`, props, async (cwd) => {
    await run('umoci', ['init', '--layout', 'layout'], { cwd });
    await run('umoci', ['new', ...image], { cwd });
    for (const layer of layers) await run('umoci', ['raw', 'add-layer', ...image, layer], { cwd });
    await run('umoci', ['config', ...image, ...config], { cwd });
    await run('umoci', ['gc', '--layout', 'layout'], { cwd });
    await run('tar', ['--create', '--file', ARCHIVE, '--directory=layout', '.'], { cwd });
    await rm(join(cwd, 'layout'), { recursive: true });
  });
  return { repository: repositoryOf(name), tag, archive: join(entry, ARCHIVE) };
}
