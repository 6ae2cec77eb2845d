/**
 * The program behind `npm run release`. It builds the package, the chart and the images from the
 * files of a git tag, whatever the work tree holds. Only `--publish` sends anything anywhere.
 */
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { packageVersion } from '../checkout.js';
import { writeChecksums } from '../setup/checksum.js';
import { run, step } from '../setup/step.js';
import { which } from '../setup/tool.js';
import { type Artifact, BUILDERS, type Part, type Release } from './artifacts.js';

interface Flags {
  readonly only: readonly Part[];
  readonly out?: string;
  readonly registry?: string;
  readonly platform?: string;
  readonly glance?: readonly string[];
  readonly buildahFlag?: readonly string[];
  readonly publish?: boolean;
}

const PARTS = Object.keys(BUILDERS);

const program = new Command('npm run release --')
  .argument('<tag>', 'a tag of the repository in the current folder, such as v0.1.0')
  .addOption(new Option('--only <part...>', 'what to build').choices(PARTS).default(PARTS))
  .option('--out <folder>', 'an empty folder for the files (default: release/TAG)')
  .option('--registry <prefix>', 'where the images and the chart belong, such as example.com/cloud')
  .option('--platform <list>', "such as linux/amd64,linux/arm64 (default: this machine's)")
  .option('--glance <release...>', 'the Glance releases to build images of (default: all)')
  .option('--buildah-flag <flag...>', 'passed on to `buildah build`')
  .option('--publish', 'push the package to npm, and the images and the chart to the registry')
  .parse(process.argv);

const [tag = ''] = program.args;
const flags = program.opts<Flags>();
const out = resolve(flags.out ?? join('release', tag));

async function checkRequest(): Promise<void> {
  if (flags.publish && !flags.registry && flags.only.some((part) => part !== 'package')) {
    throw new Error('--publish needs --registry, which takes the images and the chart.');
  }
  if (flags.only.includes('images') && !which('buildah')) {
    throw new Error('The images need buildah on PATH. Without it, add --only package chart.');
  }
  await run('git', ['show-ref', '--verify', `refs/tags/${tag}`]).catch(() => {
    throw new Error(`There is no tag ${tag}. Make one with \`git tag\`.`);
  });
  if (existsSync(out) && (await readdir(out)).length > 0) {
    throw new Error(`${out} is not empty. Delete it, or name another folder with --out.`);
  }
}

async function exportTag(folder: string): Promise<Release> {
  const [archive, source] = [join(folder, 'source.tar'), join(folder, 'source')];
  await mkdir(source);
  await run('git', ['archive', `--output=${archive}`, `refs/tags/${tag}`]);
  await run('tar', ['-xf', archive, '-C', source]);
  const version = packageVersion(source);
  if (tag !== `v${version}`) {
    throw new Error(
      `The package.json of ${tag} has the version ${version}, whose tag is v${version}.`,
    );
  }
  const { registry, platform, glance, buildahFlag = [] } = flags;
  const buildahFlags = [...(platform ? [`--platform=${platform}`] : []), ...buildahFlag];
  return { source, out, version, registry, glanceReleases: glance, buildahFlags };
}

await checkRequest();
const scratch = await mkdtemp(join(tmpdir(), 'release-'));
try {
  const release = await exportTag(scratch);
  await mkdir(out, { recursive: true });
  // Everything is built before anything is published, and an image before the chart that names it.
  const artifacts: Artifact[] = [];
  for (const [part, build] of Object.entries(BUILDERS)) {
    if (flags.only.includes(part as Part)) artifacts.push(...(await build(release)));
  }
  const files = artifacts.map(({ file }) => file);
  await writeChecksums(out, 'SHA256SUMS', files);
  for (const file of files) console.log(join(out, file));
  if (!flags.publish) console.error('Nothing was published. To publish, add --publish.');
  for (const { file, publish } of flags.publish ? artifacts : []) {
    await step(`Publishing ${file}`, 'a minute or so', publish);
  }
} finally {
  await rm(scratch, { recursive: true });
}
