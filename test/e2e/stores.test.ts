// Default pods with two S3 stores, of which the first can be made slow.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { glanceBackendKind } from '../../crds/glance/index.js';
import { kinds } from '../../crds/kinds.js';
import { backendManifest, createAccount, s3Secret } from '../../tools/node/manifests.js';
import { bucketInfo, createBucket, S3_REGION } from '../../tools/node/neighbours/garage.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { checksumOf, MiB, rawDisk } from '../../tools/node/openstack.js';
import { checksumOfChunks } from '../../tools/node/streams.js';
import { eventually } from '../support/eventually.js';
import { Glance, withSpec } from './support/glance.js';
import { answerTo } from './support/images.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';
import { useReleases } from './support/releases.js';
import {
  copyImage,
  expectServed,
  putImage,
  runPython,
  startUpload,
  statusOf,
  untilCopied,
} from './support/requests.js';
import { stallingStore } from './support/stalling-store.js';

const MEMORY_LIMIT = 1024 * MiB;

const kube = useNamespace();

const onEveryRelease = useReleases(async (release) => {
  const [store, second] = [await stallingStore(), uniqueName()];
  const secondKey = await createBucket(second);
  const account = await createAccount({ name: uniqueName() });
  await kube.apply(s3Secret(second, secondKey));
  const backend = { s3: { host: store.url, region: undefined } };
  const glance = await Glance.apply(kube, { release, account, backend, stock: true });
  // Garage refuses a signature for another region, so every test shows that this one is used.
  await kube.patch(kinds.Secret, `${account.name}-s3`, { stringData: { region: S3_REGION } });
  await kube.apply(withSpec(backendManifest(second, glance.name, second), { isDefault: false }));
  await glance.ready();
  const query = (statements: string) => sql(statements, account.name);
  return { release, glance, images: glance.images, account, store, second, secondKey, query };
});

/** Garage keeps one copy of equal blocks, so an image of any size takes no room. */
const BLOCK = rawDisk(MiB);
const blocks = (count: number) => Array<Buffer>(count).fill(BLOCK);

/** The most memory that the pod held during `work`, less the files that the kernel may drop. */
async function peakMemory(glance: Glance, work: () => Promise<unknown>): Promise<number> {
  const [pod] = await glance.pods();
  expect(pod).toMatchObject({
    spec: { containers: [{ resources: { limits: { memory: '1Gi' } } }] },
  });
  const inPod = (script: string) =>
    glance.kubectl('exec', pod.metadata.name, '--', 'sh', '-c', script);
  const stop = `/dev/shm/${uniqueName()}`;
  const sample = "grep -hsE '^(anon|total_rss) ' memory.stat memory/memory.stat";
  const [samples] = await Promise.all([
    inPod(`cd /sys/fs/cgroup; until [ -e ${stop} ]; do ${sample}; sleep 0.2; done`),
    work().finally(() => inPod(`true >${stop}`)),
  ]);
  const peak = Math.max(...samples.match(/\d+/g).map(Number));
  process.stderr.write(`${pod.metadata.name} peaked at ${Math.round(peak / MiB)} MiB\n`);
  return peak;
}

onEveryRelease('an upload goes to the default store and comes back intact', async (subject) => {
  const { glance, images } = subject;
  const image = await images.store(12 * MiB);
  await images.becomes(image.id, { stores: glance.name, os_hash_value: image.checksum });
  await images.expectIntact(image);
});

onEveryRelease('images of 0 bytes and of whole parts are stored', async ({ images }) => {
  for (const size of [0, 10 * MiB, 20 * MiB]) {
    const data = size ? rawDisk(size) : Buffer.alloc(0);
    for (const declared of [undefined, size]) {
      const id = await images.register();
      await images.send(id, [data], declared);
      const fields = { status: 'active', size, os_hash_value: checksumOf(data) };
      expect(await images.show(id)).toMatchObject(fields);
      await expectServed(images, { id, checksum: checksumOf(data) });
    }
  }
});

onEveryRelease('an upload that belies its declared size is refused', async ({ images }) => {
  const id = await images.register();
  for (const declared of [MiB - 1, MiB + 1]) {
    const sent = await images.open('PUT', `/${id}/file`, {
      'content-type': 'application/octet-stream',
      'x-openstack-image-size': declared,
    });
    expect((await answerTo(sent.end(BLOCK))).resume().statusCode).toBe(400);
    expect(await images.show(id)).toMatchObject({ status: 'queued' });
  }
});

onEveryRelease('a broken upload leaves no parts in the bucket', async ({ images, account }) => {
  const unfinished = (count: number) =>
    eventually(async () =>
      expect(await bucketInfo(account.name)).toMatchObject({ unfinishedMultipartUploads: count }),
    );
  const { id, body } = await startUpload(images, rawDisk(24 * MiB));
  await unfinished(1);
  body.destroy();
  await images.becomes(id, { status: 'queued' });
  await unfinished(0);
});

onEveryRelease('reading an image does not save it', async ({ images, query }) => {
  const image = await putImage(images);
  await query(`UPDATE images SET updated_at = '2020-01-01' WHERE id = '${image.id}'`);
  await expectServed(images, image);
  expect(await images.show(image.id)).toMatchObject({ updated_at: '2020-01-01T00:00:00Z' });
});

onEveryRelease('transfers share their connections to the store', async ({ images, store }) => {
  const image = await putImage(images);
  const before = store.connections;
  for (let count = 0; count < 8; count++) await expectServed(images, image);
  // Each of the two workers may need its first.
  expect(store.connections - before).toBeLessThanOrEqual(2);
});

onEveryRelease('a PATCH under constant polling is never undone', async ({ images }) => {
  const { id } = await putImage(images);
  let polling = true;
  async function poll() {
    while (polling) await images.show(id);
  }
  async function edit() {
    for (let count = 0; count < 25; count++) {
      const value = `name-${count}`;
      const patch = [{ op: 'replace', path: '/name', value }];
      expect(await statusOf(images, 'PATCH', `/${id}`, patch)).toBe(200);
      await sleep(100);
      expect(await images.show(id)).toMatchObject({ name: value });
    }
  }
  await Promise.all([poll(), poll(), poll(), edit().finally(() => (polling = false))]);
});

onEveryRelease(
  'locations that earlier pods wrote are read, and lose their key',
  async (subject) => {
    const { glance, images, query } = subject;
    const image = await putImage(images);
    const row = `WHERE image_id = '${image.id}'`;
    const [location] = await query(`SELECT value, meta_data FROM image_locations ${row}`);
    const [url] = location.split('\t');
    for (const [key, metadata] of [
      ['id:secret@', { store: glance.name }],
      // 2025.2 made this of a key with a slash, at the first read.
      ['id:a/b@id:a/b@', { store: glance.name }],
      ['id:[a]@b:c?d#e@', { store: 'an-earlier-id' }],
      ['id:secret@', {}],
    ]) {
      const value = url.replace('://', `://${key}`);
      await query(`
      UPDATE image_locations SET value = '${value}', meta_data = '${JSON.stringify(metadata)}' ${row};
      UPDATE images SET updated_at = '2020-01-01' WHERE id = '${image.id}'`);
      await expectServed(images, image);
      expect(await query(`SELECT value, meta_data FROM image_locations ${row}`)).toEqual([
        location,
      ]);
      expect(await images.show(image.id)).toMatchObject({ updated_at: '2020-01-01T00:00:00Z' });
    }
  },
);

onEveryRelease('a location that a caller adds needs the key, where it used to', async (subject) => {
  const { release, glance, account, store } = subject;
  const program = `
import sys, glance_store
from glance.common import config, store_utils, wsgi_app
config.CONF(['--config-dir=/etc/glance/glance-api.conf.d', '--config-dir=/etc/glance/backends.conf.d'])
glance_store.register_store_opts(config.CONF)
glance_store.create_multi_stores(config.CONF)
print(*map(store_utils.validate_external_location, sys.argv[1:]))`;
  const { accessKeyId, secretAccessKey } = account.s3Key;
  const urls = [`${accessKeyId}:${secretAccessKey}@`, `${accessKeyId}:guess@`, ''].map(
    (key) => `s3://${key}${store.host}:${store.port}/${account.name}/image`,
  );
  const verdicts = await runPython(glance, program, ...urls);
  expect(verdicts.trim()).toBe(release < '2026.2' ? 'True False False' : 'True True True');
});

onEveryRelease('2 GiB of undeclared size leave the pod under half its memory', async (subject) => {
  const { glance, images } = subject;
  const id = await images.register();
  const peak = await peakMemory(glance, () => images.send(id, blocks(2048)));
  expect(peak).toBeLessThan(MEMORY_LIMIT / 2);
  const fields = { size: 2048 * MiB, os_hash_value: await checksumOfChunks(blocks(2048)) };
  expect(await images.show(id)).toMatchObject({ status: 'active', ...fields });
});

onEveryRelease('16 uploads to a slow store fit the pod', async ({ glance, images, store }) => {
  const data = blocks(64);
  const ids = await Promise.all(Array.from({ length: 16 }, () => images.register()));
  async function resumeLater() {
    await soon(() => store.waiting >= 16);
    // Glance has this long to read all that the clients offer.
    await sleep(20_000);
  }
  store.stall();
  const peak = await peakMemory(glance, () =>
    Promise.all([
      ...ids.map((id) => images.send(id, data)),
      resumeLater().finally(() => store.resume()),
    ]),
  );
  expect(peak).toBeLessThan(0.8 * MEMORY_LIMIT);
  const checksum = await checksumOfChunks(data);
  for (const id of ids) expect(await images.show(id)).toMatchObject({ os_hash_value: checksum });
  await expectServed(images, { id: ids[0], checksum });
});

onEveryRelease('copy-image fills the other store, which then serves alone', async (subject) => {
  const { glance, images, account, second } = subject;
  const image = await putImage(images, rawDisk(12 * MiB));
  const { objects } = await bucketInfo(account.name);
  expect(await copyImage(images, image.id, second)).toBe(202);
  await untilCopied(images, image.id, [glance.name, second]);
  await images.run('image', 'delete', '--store', glance.name, image.id);
  await soon(async () => (await bucketInfo(account.name)).objects < objects);
  await expectServed(images, image);
});

onEveryRelease('removing a store logs no secret, and keeps its locations', async (subject) => {
  const { glance, images, second, secondKey, query } = subject;
  const image = await putImage(images);
  expect(await copyImage(images, image.id, second)).toBe(202);
  await untilCopied(images, image.id, [glance.name, second]);
  // This is how releases before 2026.2 write a location by themselves.
  const key = `${secondKey.accessKeyId}:${secondKey.secretAccessKey}`;
  await query(`
    UPDATE image_locations SET value = REPLACE(value, '://', '://${key}@')
    WHERE value LIKE '%/${second}/%' AND value NOT LIKE '%@%'`);

  const annotations = { 'glance-operator/abandon-images': 'true' };
  await kube.patch(glanceBackendKind, second, { metadata: { annotations } });
  await glance.roll(() => kube.delete(glanceBackendKind, second));
  expect(await images.show(image.id)).toMatchObject({ stores: `${glance.name},${second}` });
  await expectServed(images, image);
  const log = await glance.kubectl('logs', `deployment/${glance.name}`);
  expect(log).toContain(`/${second}/${image.id}`);
  expect(log).not.toContain(secondKey.secretAccessKey);
  expect(log).not.toContain('does not fit this image');
});
