// Requests that the `openstack` command is too slow for, cannot make, or whose refusal it hides.
import { PassThrough } from 'node:stream';
import { expect } from '@jest/globals';
import { LOAD_PATCHES } from '../../../constructs/glance/patches.js';
import { checksumOf, rawDisk } from '../../../tools/node/openstack.js';
import { checksumOfChunks } from '../../../tools/node/streams.js';
import type { Glance } from './glance.js';
import { answerTo, type Images, type StoredImage } from './images.js';
import { soon } from './namespace.js';

/** Sends JSON, and returns the answer's status. */
export async function statusOf(
  images: Images,
  method: 'POST' | 'PATCH',
  path: string,
  body: object,
): Promise<number> {
  const type = method === 'POST' ? 'json' : 'openstack-images-v2.1-json-patch';
  const sent = await images.open(method, path, { 'content-type': `application/${type}` });
  return (await answerTo(sent.end(JSON.stringify(body)))).resume().statusCode;
}

export function webDownload(images: Images, id: string, uri: string): Promise<number> {
  return statusOf(images, 'POST', `/${id}/import`, { method: { name: 'web-download', uri } });
}

export function copyImage(images: Images, id: string, store: string): Promise<number> {
  const body = { method: { name: 'copy-image' }, stores: [store] };
  return statusOf(images, 'POST', `/${id}/import`, body);
}

/** Waits for the import's end too, since its last steps save the image and so undo other changes. */
export async function untilCopied(images: Images, id: string, stores: string[]): Promise<void> {
  await images.becomes(id, { stores: stores.join(',') });
  await soon(async () => expect(await images.show(id)).not.toHaveProperty('os_glance_import_task'));
}

export async function putImage(images: Images, data = rawDisk(4096)): Promise<StoredImage> {
  const id = await images.register();
  await images.send(id, [data]);
  return { id, checksum: checksumOf(data) };
}

export async function expectServed(images: Images, { id, checksum }: StoredImage): Promise<void> {
  expect(await checksumOfChunks(await images.get(`/${id}/file`))).toBe(checksum);
}

/** Starts an upload that lasts until `body` is ended. `outcome` is 'stored', or else the error. */
export async function startUpload(images: Images, data: Buffer) {
  const id = await images.register();
  const body = new PassThrough();
  body.write(data);
  const outcome = images.send(id, body).then(() => 'stored', String);
  await images.becomes(id, { status: 'saving' });
  return { id, checksum: checksumOf(data), body, outcome };
}

/** Runs a program in the API's container, with Glance patched as it is in the server. */
export async function runPython(glance: Glance, program: string, ...args: string[]) {
  const [{ metadata }] = await glance.pods();
  const python = ['sh', '-c', `${LOAD_PATCHES}; exec python3 -c "$@"`, 'python'];
  return glance.kubectl('exec', metadata.name, '--', ...python, program, ...args);
}
