// The operator runs on a real API server here, and calls a real Garage through a handle. A proxy in
// between counts the calls and loses some of the answers.
import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { BUCKET, CLUSTER, GROUP, KEY } from '../../../../crds/garage/index.js';
import { manifest } from '../../../crds/garage/resources.js';
import { eventually } from '../../../support/eventually.js';
import { eventsOf, untilReason } from '../../../support/resources.js';
import { blockFilesOf, nextOperation, prefixed, request } from './annotate.js';
import { credentialsOf, dropStatus, ready, useHandle } from './handle.js';
import { startFaultyProxy } from './real-garage.js';

const harness = useHandle();
let proxy, credentials;

const run = (annotations, name = 'proxied') => request(harness.kube, CLUSTER, name, annotations);
const annotate = (annotations) =>
  harness.kube.patch(CLUSTER, 'proxied', { metadata: { annotations: prefixed(annotations) } });
const annotationsOf = async (kind = CLUSTER, name = 'proxied') =>
  (await harness.kube.get(kind, name)).metadata.annotations ?? {};
const countOf = (operation: string) => proxy.calls.filter((call) => call === operation).length;
const s3 = (method: string, path: string, body?: string) =>
  harness.garage.s3(credentials, method, `/images/${path}`, body);
const workers = () => harness.garage.api.on('self', 'ListWorkers', {});

/** Stores an object of one block. */
async function storeBlock(path: string) {
  const before = blockFilesOf(harness.garage);
  const body = randomBytes(8000).toString('hex');
  expect(await s3('PUT', path, body)).toMatchObject({ status: 200 });
  const [hash, file] = [...blockFilesOf(harness.garage)].find(([each]) => !before.has(each));
  return { body, hash, file };
}

beforeAll(async () => {
  proxy = await startFaultyProxy(harness.garage.api);
  await harness.addHandle('proxied', { ...harness.garage, api: proxy });
  await harness.create(harness.kube, BUCKET, 'images');
  const bucketPermissions = [{ bucketRef: { name: 'images' }, read: true, write: true }];
  await harness.create(harness.kube, KEY, 'writer', { bucketPermissions });
  await ready(harness.kube, KEY, 'writer');
  credentials = await credentialsOf(harness.kube, 'writer');
});
afterEach(() => {
  proxy.fault = undefined;
  proxy.calls.length = 0;
});
afterAll(() => proxy?.close());

test('a snapshot is written once for each request, with a result and an event', async () => {
  for (const count of [1, 2]) {
    expect(await run({ 'trigger-snapshot': 'true' })).toMatchObject({
      type: 'Snapshot',
      succeeded: true,
    });
    expect(await annotationsOf()).toEqual({});
    expect(countOf('CreateMetadataSnapshot')).toBe(count);
    // Garage names a snapshot after the second in which it is taken.
    const folder = join(harness.garage.dataFolder, '../metadata/snapshots');
    expect(readdirSync(folder)).toHaveLength(1);
    rmSync(folder, { recursive: true });
  }
  const events = await eventsOf(harness.kube, CLUSTER, 'proxied');
  expect(events.filter(({ reason }) => reason === 'OperationSucceeded')).toHaveLength(2);
});

test('Garage takes every repair and every scrub command', async () => {
  const repairs = 'Tables Blocks Versions MultipartUploads BlockRefs BlockRc Rebalance Aliases';
  for (const repair of repairs.split(' ')) {
    expect(await run({ 'trigger-repair': repair })).toMatchObject({
      type: `Repair:${repair}`,
      succeeded: true,
    });
  }
  expect((await workers()).map(({ name }) => name)).toContain('Block repair worker');

  for (const command of ['start', 'pause', 'resume', 'cancel']) {
    expect(await run({ 'scrub-command': command })).toMatchObject({
      type: `Scrub:${command}`,
      succeeded: true,
    });
  }
  expect(countOf('LaunchRepairOperation')).toBe(12);
});

test('a value that is not understood is refused by name, does nothing, and holds up nothing', async () => {
  expect(await run({ 'trigger-repair': 'Scrub' })).toMatchObject({
    outcome: 'Refused',
    error: expect.stringMatching(/trigger-repair: "Scrub" is not understood/),
  });
  const { kube } = harness;
  await untilReason(kube, CLUSTER, 'proxied', 'FeaturesSupported', 'AnnotationRefused', /Scrub/);
  await kube.patch(CLUSTER, 'proxied', { spec: { zone: 'edited' } });
  await ready(kube, CLUSTER, 'proxied');
  expect(countOf('LaunchRepairOperation')).toBe(0);

  expect(await run({ 'trigger-repair': 'Tables' })).toMatchObject({ succeeded: true });
  await untilReason(kube, CLUSTER, 'proxied', 'FeaturesSupported', 'AllSupported');
});

test('a lost block is retried and purged, and the object that replaces it is not purged again', async () => {
  const [lost, intact] = [await storeBlock('lost'), await storeBlock('intact')];
  rmSync(lost.file);
  await run({ 'trigger-repair': 'Blocks' });
  const failures = async () =>
    (await harness.garage.api.on('self', 'ListBlockErrors'))[0]?.errorCount ?? 0;
  for (const value of ['true', `${lost.hash},${intact.hash}`]) {
    await eventually(async () => expect(await failures()).toBeGreaterThan(0));
    const before = await failures();
    expect((await run({ 'retry-block-resync': value })).message).toMatch(/again: 1$/);
    await eventually(async () => expect(await failures()).toBeGreaterThan(before));
  }

  expect((await run({ 'purge-blocks': lost.hash })).message).toContain('objects deleted: 1');
  expect([(await s3('GET', 'lost')).status, (await s3('GET', 'intact')).status]).toEqual([
    404, 200,
  ]);

  await s3('PUT', 'lost', lost.body);
  expect(await run({ 'purge-blocks': lost.hash })).toMatchObject({ outcome: 'Refused' });
  expect((await run({ 'purge-blocks': `${lost.hash},${intact.hash}` })).succeeded).toBe(true);
  expect([(await s3('GET', 'lost')).status, (await s3('GET', 'intact')).status]).toEqual([
    200, 404,
  ]);
});

test.each([
  ['before', 200],
  ['after', 404],
])(
  'a purge whose operator is killed %s Garage gets it is neither repeated nor called done',
  async (when, status) => {
    const { hash } = await storeBlock(when);
    const killed = new Promise<void>((resolve) => {
      proxy.fault = async (operation, forward) => {
        if (operation !== 'PurgeBlocks') return;
        if (when === 'after') await forward();
        await harness.operator.stop('SIGKILL');
        resolve();
        return 500;
      };
    });
    const result = await nextOperation(harness.kube, CLUSTER, 'proxied', async () => {
      await annotate({ 'purge-blocks': hash });
      await killed;
      await harness.whileStopped(async () => {});
    });
    expect(result).toMatchObject({ type: 'PurgeBlocks', succeeded: false, outcome: 'Unknown' });
    await eventually(async () => expect(await annotationsOf()).toEqual({}));
    expect(await run({ 'purge-blocks': hash })).toMatchObject({ outcome: 'Refused' });
    expect([countOf('PurgeBlocks'), (await s3('GET', when)).status]).toEqual([1, status]);
  },
);

test('a request that a manifest declares stays, and runs again only for a new value', async () => {
  const { kube } = harness;
  const declare = (annotations) => {
    const { apiVersion, kind } = CLUSTER;
    const metadata = { name: 'proxied', annotations: prefixed(annotations) };
    return kube.apply({ apiVersion, kind, metadata }, { fieldManager: 'kustomize-controller' });
  };
  await nextOperation(kube, CLUSTER, 'proxied', () => declare({ 'trigger-repair': 'Tables' }));
  await harness.whileStopped(async () => {
    await declare({ 'trigger-repair': 'Tables' });
    await dropStatus(kube, CLUSTER, 'proxied');
  });
  await run({ 'trigger-snapshot': 'true' });
  expect(await annotationsOf()).toHaveProperty([`${GROUP}/trigger-repair`], 'Tables');
  expect(countOf('LaunchRepairOperation')).toBe(1);

  await nextOperation(kube, CLUSTER, 'proxied', () => declare({ 'trigger-repair': 'Blocks' }));
  await declare({});
  await eventually(async () => expect(await annotationsOf()).toEqual({}));
  expect(countOf('LaunchRepairOperation')).toBe(2);
});

test('a purge that a new or restored resource comes with is refused', async () => {
  const { kube } = harness;
  const { hash } = await storeBlock('restored');
  const restored = manifest(CLUSTER, (await kube.get(CLUSTER, 'proxied')).spec, 'restored');
  restored.metadata.annotations = prefixed({ 'purge-blocks': hash });
  await kube.create(restored);
  await eventually(async () =>
    expect((await kube.get(CLUSTER, 'restored')).status.lastOperation.outcome).toBe('Refused'),
  );
  expect((await s3('GET', 'restored')).status).toBe(200);
  await kube.delete(CLUSTER, 'restored');
});

test('a request waits while the cluster is suspended, and a failure is reported and not retried', async () => {
  const { kube } = harness;
  const suspend = (suspended: boolean) =>
    kube.patch(CLUSTER, 'proxied', { spec: { maintenance: { suspended } } });
  await suspend(true);
  await annotate({ 'trigger-snapshot': 'true' });
  await untilReason(kube, CLUSTER, 'proxied', 'OperationPending', 'Waiting', /suspended/);
  expect(countOf('CreateMetadataSnapshot')).toBe(0);

  proxy.fault = (operation) => (operation === 'CreateMetadataSnapshot' ? 500 : undefined);
  expect(await nextOperation(kube, CLUSTER, 'proxied', () => suspend(false))).toMatchObject({
    outcome: 'Failed',
    error: expect.stringContaining('a fault of the test'),
  });
  await eventually(async () => expect(await annotationsOf()).toEqual({}));
  expect(countOf('CreateMetadataSnapshot')).toBe(1);
});

test('a cleanup aborts only the uploads that are old enough', async () => {
  const cleanUp = (annotations = {}) =>
    request(harness.kube, BUCKET, 'images', { 'cleanup-mpu': 'true', ...annotations });
  const uploads = async () => (await s3('GET', '?uploads')).text.split('<UploadId>').length - 1;
  await s3('POST', 'unfinished?uploads');

  expect(await cleanUp()).toMatchObject({ type: 'CleanupMultipartUploads', succeeded: true });
  expect(await cleanUp({ 'cleanup-mpu-older-than': '2000000h' })).toMatchObject({
    succeeded: true,
  });
  expect(await cleanUp({ 'cleanup-mpu-older-than': 'soon' })).toMatchObject({ outcome: 'Refused' });
  expect(await uploads()).toBe(1);

  expect((await cleanUp({ 'cleanup-mpu-older-than': '0s' })).message).toMatch(/aborted: 1$/);
  expect(await uploads()).toBe(0);
  expect(Object.keys(await annotationsOf(BUCKET, 'images')).join()).not.toContain('cleanup');
});
