import { appendFile, copyFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { OPERATOR } from '../../constructs/install/names.js';
import { run, step } from '../setup/step.js';
import { useTools } from '../setup/tool.js';
import { helm } from '../setup/toolchain.js';

export interface Release {
  /** This folder holds the files of the tag. */
  readonly source: string;
  readonly out: string;
  readonly version: string;
  readonly registry?: string;
  /** @default every release that has a lock file */
  readonly glanceReleases?: readonly string[];
  readonly buildahFlags: readonly string[];
}

export interface Artifact {
  /** This is the name of its file in the release's folder. */
  readonly file: string;
  readonly publish: () => Promise<unknown>;
}

/** The parts of a release, in the order in which they are built and published. */
export const BUILDERS = { images: buildImages, chart: buildChart, package: buildPackage };

export type Part = keyof typeof BUILDERS;

async function buildImages(release: Release): Promise<Artifact[]> {
  const { source, version } = release;
  const locks = await readdir(join(source, 'tools/images/locks'));
  const known = locks.flatMap((file) => /^glance-(.+)\.txt$/.exec(file)?.[1] ?? []);
  const { glanceReleases = known } = release;
  const unknown = glanceReleases.find((name) => !known.includes(name));
  if (unknown) throw new Error(`--glance takes ${known.join(', ')}, not "${unknown}".`);

  const images = [await buildImage(release, OPERATOR, version, ['--file=Dockerfile'])];
  for (const name of glanceReleases) {
    const flags = ['--file=Dockerfile.glance', `--build-arg=RELEASE=${name}`];
    // The suffix keeps a later release of ours from replacing an image that pods already run.
    images.push(await buildImage(release, 'glance', `${name}-${version}`, flags));
  }
  return images;
}

async function buildImage(
  { source, out, registry = 'localhost', buildahFlags }: Release,
  name: string,
  tag: string,
  flags: readonly string[],
): Promise<Artifact> {
  const file = `${name}-${tag}.oci.tar`;
  const reference = `${registry}/${name}:${tag}`;
  // A build adds to a manifest list that exists, so each one gets a new list.
  const list = `localhost/${name}-release:${tag}-${Date.now()}`;
  const push = (to: string) => run('buildah', ['manifest', 'push', '--all', list, to]);
  await step(`Building ${name}:${tag}`, 'a few minutes', async () => {
    const args = ['build', `--manifest=${list}`, ...flags, ...buildahFlags, '.'];
    await run('buildah', args, { cwd: source });
    await push(`oci-archive:${join(out, file)}:${reference}`);
  });
  return { file, publish: () => push(`docker://${reference}`) };
}

async function buildChart({ source, out, version, registry }: Release): Promise<Artifact[]> {
  await useTools(helm);
  const chart = join(source, 'charts', OPERATOR);
  if (registry) {
    const image = JSON.stringify(`${registry}/${OPERATOR}:${version}`);
    await appendFile(
      join(chart, 'values.yaml'),
      `\n# The image of this release.\nimage: ${image}\n`,
    );
  }
  const versions = [`--version=${version}`, `--app-version=${version}`];
  await run('helm', ['package', chart, ...versions, `--destination=${chart}`]);
  // Helm and npm would give their files the same name.
  const file = `${OPERATOR}-chart-${version}.tgz`;
  await copyFile(join(chart, `${OPERATOR}-${version}.tgz`), join(out, file));
  const publish = () => run('helm', ['push', join(out, file), `oci://${registry ?? ''}/charts`]);
  return [{ file, publish }];
}

async function buildPackage({ source: cwd, out, version }: Release): Promise<Artifact[]> {
  const file = `${OPERATOR}-${version}.tgz`;
  await step('Building the package', 'a minute or two', async () => {
    await run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], {
      cwd,
    });
    await run('npm', ['pack', `--pack-destination=${out}`], { cwd });
  });
  return [{ file, publish: () => run('npm', ['publish', join(out, file)]) }];
}
