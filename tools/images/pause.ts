import { copyFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buildImage, type Image } from './image.js';
import { filesLayer } from './layers.js';

const BUSYBOX = '/bin/busybox';
const NOBODY = 65535;

/** The container that holds a pod's namespaces open. */
export async function pauseImage(): Promise<Image> {
  const { size, mtimeMs } = await stat(BUSYBOX);
  const layer = await filesLayer('pause', [size, mtimeMs], (root) =>
    copyFile(BUSYBOX, join(root, 'busybox')),
  );
  const entrypoint = ['/busybox', 'sleep', 'infinity'];
  return buildImage({ name: 'pause', tag: '1', layers: [layer], user: NOBODY, entrypoint });
}
