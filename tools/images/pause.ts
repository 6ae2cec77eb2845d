import { copyFile, mkdir, stat, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { buildImage, type Image } from './image.js';
import { filesLayer } from './layers.js';

const BUSYBOX = '/bin/busybox';
const NOBODY = 65535;

/** Returns a layer that holds only `/busybox`. */
export async function busyboxLayer(): Promise<string> {
  const { size, mtimeMs } = await stat(BUSYBOX);
  return filesLayer('pause', [size, mtimeMs], (root) => copyFile(BUSYBOX, join(root, 'busybox')));
}

/** Builds the image of the container that holds a pod's namespaces open. */
export async function pauseImage(): Promise<Image> {
  const layers = [await busyboxLayer()];
  const entrypoint = ['/busybox', 'sleep', 'infinity'];
  return buildImage({ name: 'pause', tag: '1', layers, user: NOBODY, entrypoint });
}

/** Builds an image with the commands that the init container of Garage's factor migration needs. */
export async function busyboxImage(): Promise<Image> {
  const commands = ['sh', 'mv', 'rm', 'touch'];
  const links = await filesLayer('busybox-links', commands, async (root) => {
    await mkdir(join(root, 'bin'));
    for (const command of commands) await symlink('/busybox', join(root, 'bin', command));
  });
  return buildImage({
    name: 'busybox',
    tag: '1',
    layers: [await busyboxLayer(), links],
    user: NOBODY,
  });
}
