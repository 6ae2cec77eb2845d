/**
 * Adds the files that the operator's image holds on top of Debian and Node. The Dockerfile and the
 * image for the end-to-end tests both take these steps.
 */
import { chmod, copyFile, cp, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { inCheckout } from '../checkout.js';
import { installPulumi } from '../setup/pulumi.js';
import { run, step } from '../setup/step.js';

const APP = 'opt/glance-operator';
const BIN = 'usr/local/bin';

export const NPM_FILES = ['package.json', 'package-lock.json', '.npmrc'];
export const BUILT_FOLDERS = ['crds', 'constructs', 'stacks', 'operator'].map((f) => `dist/${f}`);

/** Adds Pulumi's static binaries, for the architecture that `GOARCH` names. */
export async function addPulumi(root: string): Promise<void> {
  const built = await installPulumi();
  await mkdir(join(root, BIN), { recursive: true });
  for (const binary of ['pulumi', 'pulumi-resource-kubernetes']) {
    await copyFile(join(built, binary), join(root, BIN, binary));
  }
}

/** The npm packages are plain JavaScript, and so are the same on every architecture. */
export async function addDependencies(root: string): Promise<void> {
  const cwd = join(root, APP);
  for (const file of NPM_FILES) await cp(inCheckout(file), join(cwd, file));
  const flags = ['--omit=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  await step("Installing the operator's npm packages", 'under a minute', () =>
    run('npm', ['ci', ...flags], { cwd }),
  );
}

export async function addBuild(root: string): Promise<void> {
  for (const folder of BUILT_FOLDERS) {
    await cp(inCheckout(folder), join(root, APP, folder), { recursive: true });
  }
  const main = join('/', APP, 'dist/operator/cli/main.js');
  await chmod(join(root, main), 0o755);
  await mkdir(join(root, BIN), { recursive: true });
  await symlink(main, join(root, BIN, 'glance-operator'));
}
