// Uploads and imports whose pod is stopped or killed.
import { writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect } from '@jest/globals';
import { NODE_ADDRESS, NODE_FOLDER } from '../../tools/node/addresses.js';
import { backendManifest, s3Secret } from '../../tools/node/manifests.js';
import { bucketInfo, createBucket } from '../../tools/node/neighbours/garage.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { checksumOf, MiB, rawDisk } from '../../tools/node/openstack.js';
import { rclone } from '../../tools/node/rclone.js';
import { eventually } from '../support/eventually.js';
import { Glance, withSpec } from './support/glance.js';
import { killApi } from './support/kill.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';
import { useReleases } from './support/releases.js';
import { copyImage, expectServed, putImage, startUpload, webDownload } from './support/requests.js';
import { listen, type Listening } from './support/servers.js';
import { stallingStore } from './support/stalling-store.js';

const DISK = rawDisk(24 * MiB);
const checksum = checksumOf(DISK);

// After a failure, an open upload would keep its pod draining while the namespace is removed.
const liveUploads: Writable[] = [];
afterAll(() => liveUploads.forEach((body) => body.destroy()));

const kube = useNamespace();

/** The downloads of `/held/<image id>`, which lack their last MiB until a test ends them. */
const held = new Map<string, ServerResponse>();
let mirror: Listening;

beforeAll(async () => {
  const server = createServer(({ url }, response) => {
    response.setHeader('content-length', DISK.length);
    if (!url.startsWith('/held/')) return void response.end(DISK);
    held.set(url.slice('/held/'.length), response);
    response.write(DISK.subarray(0, -MiB));
  });
  mirror = await listen('mirror', server);
});
afterAll(() => mirror.close());

const onEveryRelease = useReleases(async (release) => {
  const [store, second] = [await stallingStore(), uniqueName()];
  await kube.apply(s3Secret(second, await createBucket(second)));
  const importFiltering = {
    allowedSchemes: ['http'],
    allowedPorts: [mirror.port],
    allowedNetworks: [`${NODE_ADDRESS}/32`],
  };
  const spec = { importFiltering, apiServer: { uwsgi: { threads: 8 } } };
  const glance = await Glance.apply(kube, { release, spec });
  const backend = backendManifest(second, glance.name, second);
  await kube.apply(withSpec(backend, { isDefault: false, s3: { host: store.url } }));
  await glance.ready();
  const query = (statements: string) => sql(statements, glance.account.name);
  return { release, glance, images: glance.images, store, second, query };
});

async function startImport({ images }: Glance): Promise<string> {
  const id = await images.register();
  expect(await webDownload(images, id, `${mirror.url}/held/${id}`)).toBe(202);
  await eventually(() => held.has(id));
  return id;
}

onEveryRelease(
  "a client may keep its connection under uWSGI, but a probe's is closed",
  async (subject) => {
    const { release, images } = subject;
    const closes = async (path: string) => {
      const response = await fetch(images.endpoint + path);
      await response.text();
      return response.headers.get('connection') === 'close';
    };
    expect(await closes('/healthcheck')).toBe(true);
    expect(await closes('/versions')).toBe(release === '2025.2');
  },
);

onEveryRelease('a web-download of 100 s outlasts a config edit', async ({ glance, images }) => {
  const [old] = await glance.pods();
  const oldPod = async () =>
    (await glance.pods()).find(({ metadata }) => metadata.uid === old.metadata.uid);
  const id = await startImport(glance);
  await glance.edit({ logging: { level: 'WARNING' } });
  await soon(async () => (await oldPod()).metadata.deletionTimestamp !== undefined);
  // The new pod watches the import for longer than it takes a lease to expire.
  await sleep(100_000);
  held.get(id).end(DISK.subarray(-MiB));

  await eventually(async () => (await oldPod()) === undefined);
  await glance.ready();
  expect(await images.show(id)).toMatchObject({ status: 'active' });
  await expectServed(images, { id, checksum });
  expect(await glance.warnings()).not.toContain(id);
});

onEveryRelease('what a killed pod was writing can be tried again', async (subject) => {
  const { glance, images, store, second, query } = subject;
  const { name: bucket, s3Key } = glance.account;
  const copied = await putImage(images);
  const upload = await startUpload(images, DISK);
  const imported = await startImport(glance);
  store.stall();
  expect(await copyImage(images, copied.id, second)).toBe(202);
  await eventually(() => store.waiting > 0);
  // A pod can also die between storing the object and recording it.
  const unrecorded = await startUpload(images, DISK);
  // Writing the object aborts its multipart upload, and Glance would clean up itself if a part
  // failed. So both uploads first finish the two whole parts of 10 MiB that the disk fills.
  await eventually(async () =>
    expect(await bucketInfo(bucket)).toMatchObject({
      unfinishedMultipartUploads: 2,
      unfinishedMultipartUploadBytes: 40 * MiB,
    }),
  );
  writeFileSync(join(NODE_FOLDER, unrecorded.id), 'unrecorded');
  await rclone(s3Key, 'move', join(NODE_FOLDER, unrecorded.id), `:s3:${bucket}`);
  // An image that a Glance without leases is writing looks like this.
  const foreign = await images.register();
  await query(
    `UPDATE images SET status = 'saving', updated_at = '2020-01-01' WHERE id = '${foreign}'`,
  );

  await killApi(glance);
  store.resume();
  const live = await startUpload(images, rawDisk(MiB));
  liveUploads.push(live.body);
  const liveSince = Date.now();
  await eventually(
    async () => {
      const events = await glance.warnings();
      for (const id of [upload.id, unrecorded.id])
        expect(events).toContain(`upload of image ${id}`);
      for (const id of [imported, copied.id]) expect(events).toContain(`import of image ${id}`);
    },
    { timeout: 300_000 },
  );
  expect(await bucketInfo(bucket)).toMatchObject({ unfinishedMultipartUploads: 0 });
  expect(await images.show(copied.id)).toMatchObject({
    status: 'active',
    stores: glance.name,
    os_glance_importing_to_stores: '',
    os_glance_failed_import: second,
  });
  await expectServed(images, copied);

  for (const { id } of [upload, unrecorded]) await images.send(id, [DISK]);
  expect(await webDownload(images, imported, `${mirror.url}/disk`)).toBe(202);
  expect(await copyImage(images, copied.id, second)).toBe(202);
  await eventually(async () => {
    expect(await images.show(imported)).toMatchObject({ status: 'active' });
    expect(await images.show(copied.id)).toMatchObject({ stores: `${glance.name},${second}` });
  });
  for (const id of [upload.id, unrecorded.id, imported])
    await expectServed(images, { id, checksum });

  // The live upload has sent nothing for longer than it takes a lease to expire.
  await sleep(Math.max(0, liveSince + 110_000 - Date.now()));
  live.body.end();
  expect(await live.outcome).toBe('stored');
  expect(await images.show(foreign)).toMatchObject({ status: 'saving' });
});

onEveryRelease('only a caller who knows the pod learns of recoveries', async (subject) => {
  const { glance, images } = subject;
  const [{ metadata }] = await glance.pods();
  const report = async (pod: string) =>
    (await fetch(`${images.endpoint}/healthcheck/recovered-images?pod=${pod}`)).text();
  expect(await report(metadata.uid)).toContain(metadata.name);
  expect(await report(crypto.randomUUID())).toBe('OK');
});

onEveryRelease('an upload that has lost its lease leaves the next one alone', async (subject) => {
  const { images, query } = subject;
  const late = await startUpload(images, rawDisk(MiB));
  // This is what a recovery does while the upload's worker cannot reach the database.
  await query(`
    DELETE FROM tasks WHERE image_id = '${late.id}';
    UPDATE images SET status = 'queued' WHERE id = '${late.id}'`);
  await images.send(late.id, [DISK]);
  late.body.end();
  expect(await late.outcome).toContain(': 410 ');
  await expectServed(images, { id: late.id, checksum });
});
