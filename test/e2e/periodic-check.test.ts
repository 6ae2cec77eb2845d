// What the check finds while a Glance serves, and what it counts. It runs every minute here.
import { beforeAll, expect, test } from '@jest/globals';
import { glanceBackendKind } from '../../crds/glance/index.js';
import { NODE_ADDRESS } from '../../tools/node/addresses.js';
import { backendManifest, s3Secret } from '../../tools/node/manifests.js';
import * as garage from '../../tools/node/neighbours/garage.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { rawDisk } from '../../tools/node/openstack.js';
import { Glance, withSpec } from './support/glance.js';
import type { StoredImage } from './support/images.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';
import { expectServed, putImage, untilCopied } from './support/requests.js';

const kube = useNamespace();
const archive = uniqueName();
let glance: Glance;
let images: StoredImage[];

beforeAll(async () => {
  await kube.apply(s3Secret(archive, await garage.createBucket(archive)));
  glance = await Glance.apply(kube, { spec: { check: { schedule: '* * * * *' } } });
  await kube.apply(withSpec(backendManifest(archive, glance.name, archive), { isDefault: false }));
  await glance.ready();
  images = [
    await putImage(glance.images, rawDisk(4096)),
    await putImage(glance.images, rawDisk(8192)),
  ];
});

const backend = (name: string) => kube.get(glanceBackendKind, name);
const usage = async () => (await glance.read()).status.usage;
const editStore = (s3: object) => kube.patch(glanceBackendKind, glance.name, { spec: { s3 } });
const reports = (cause: RegExp) => soon(async () => expect(await glance.problems()).toMatch(cause));

test('the counts match the list of images, and a check leaves nothing behind', async () => {
  await glance.images.discard((await putImage(glance.images)).id);
  await glance.checkNow();
  const listed = JSON.parse(await glance.images.run('image', 'list', '--long', '-f', 'json'));
  const counts = { images: listed.length, bytes: listed.reduce((sum, { Size }) => sum + Size, 0) };
  expect(counts).toEqual({ images: 2, bytes: 12_288 });
  await soon(async () => expect((await backend(glance.name)).status).toMatchObject(counts));
  expect(await glance.kubectl('get', 'glancebackend', glance.name)).toMatch(/ 2 +12288 /);
  await soon(async () => {
    expect((await backend(archive)).status).toMatchObject({ images: 0, bytes: 0 });
    expect(await usage()).toMatchObject({ imagesWithoutStore: 0, rowsAwaitingPurge: 1 });
  });
  expect(await sql('SELECT COUNT(*) FROM images', glance.account.name)).toEqual(['3']);
  await soon(async () => expect((await garage.bucketInfo(glance.account.name)).objects).toBe(2));
  await soon(async () => expect((await garage.bucketInfo(archive)).objects).toBe(0));
});

test('an unchanged result is not written', async () => {
  const { resourceVersion } = (await glance.read()).metadata;
  await glance.checkNow();
  expect((await glance.read()).metadata.resourceVersion).toBe(resourceVersion);
});

test('a full bucket shows, once, and so does its end', async () => {
  await garage.limitBucket(archive, 1);
  await glance.checkNow();
  await reports(/^ServiceVerified CheckFailed: store \w+: .*quota/im);
  const { resourceVersion } = (await glance.read()).metadata;
  await glance.checkNow();
  expect((await glance.read()).metadata.resourceVersion).toBe(resourceVersion);
  await garage.limitBucket(archive, null);
  await glance.checkNow();
  await glance.ready();
});

test('a revoked key shows by the schedule, restarts no pod, and a new key mends it', async () => {
  const { name, s3Key } = glance.account;
  const pods = await glance.pods();
  const began = Date.now();
  await garage.deleteKey(s3Key);
  await reports(/^ServiceVerified CheckFailed: store \w+: AccessDenied.*, with Secret \w+-s3$/m);
  process.stderr.write(`the revoked key showed after ${(Date.now() - began) / 1000} s\n`);
  expect(await glance.pods()).toEqual(pods);

  const key = await garage.createKey(name);
  Object.assign(glance.account, { s3Key: key });
  await glance.roll(() => kube.apply(s3Secret(name, key)));
});

test('a new bucket and host are held until the old images can be read through them', async () => {
  const { name, s3Key } = glance.account;
  const bucket = uniqueName();
  const otherKey = await garage.createBucket(bucket);
  await kube.apply(s3Secret(bucket, otherKey));
  const host = `http://${NODE_ADDRESS}:${garage.S3_PORT}`;
  await editStore({ host, bucket, credentialsSecretRef: { name: `${bucket}-s3` } });
  await reports(/^InputsVerified CheckFailed: store \w+: cannot read the existing image/m);

  await garage.allowKey(bucket, s3Key);
  await glance.roll(() => editStore({ credentialsSecretRef: { name: `${name}-s3` } }));
  for (const image of images) await expectServed(glance.images, image);
  expect((await backend(glance.name)).status.images).toBe(2);
});

test('a backend is deleted only once its images have been moved', async () => {
  // No check has counted this image when the deletion begins.
  images.push(await putImage(glance.images));
  await kube.delete(glanceBackendKind, glance.name);
  await soon(async () =>
    expect(JSON.stringify((await backend(glance.name)).status)).toContain('holds 3 images'),
  );
  await glance.roll(() => kube.patch(glanceBackendKind, archive, { spec: { isDefault: true } }));

  // These are the commands in docs/check.md.
  for (const { id } of images) {
    await glance.images.run(
      'image',
      'import',
      '--method',
      'copy-image',
      '--store',
      archive,
      '--',
      id,
    );
    await untilCopied(glance.images, id, [glance.name, archive]);
    await glance.images.run('image', 'delete', '--store', glance.name, id);
  }
  await glance.roll(() => glance.checkNow());
  await soon(async () => expect(await kube.find(glanceBackendKind, glance.name)).toBeUndefined());
  for (const image of images) await expectServed(glance.images, image);
});

test('images that are abandoned with their store are counted as having none', async () => {
  const spare = uniqueName();
  await kube.apply(s3Secret(spare, await garage.createBucket(spare)));
  const annotations = { 'glance-operator/abandon-images': 'true' };
  await kube.patch(glanceBackendKind, archive, { metadata: { annotations } });
  await kube.delete(glanceBackendKind, archive);
  await kube.apply(backendManifest(spare, glance.name, spare));
  await soon(async () => expect((await usage()).imagesWithoutStore).toBe(3));
});
