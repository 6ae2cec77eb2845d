import { expect, test } from '@jest/globals';
import { canonicalJson, shortHash } from '../../../../constructs/config/hash.js';
import { BUCKET, CLUSTER, KEY } from '../../../../crds/garage/index.js';
import { manifest } from '../../../crds/garage/resources.js';
import { eventually } from '../../../support/eventually.js';
import { untilReason } from '../../../support/resources.js';
import {
  credentialsOf,
  dropStatus,
  ready,
  setStatus,
  startGarageWithLayout,
  useHandle,
} from './handle.js';

const harness = useHandle();
const create = (kind, name: string, spec = {}) => harness.create(harness.kube, kind, name, spec);
const edit = (kind, name: string, spec: object) => harness.kube.patch(kind, name, { spec });

async function localAliasesOf(name: string) {
  const buckets = await harness.garage.api.get('ListBuckets');
  const { localAliases } = buckets.find(({ globalAliases }) => globalAliases.includes(name));
  return localAliases.map(({ alias }) => alias);
}

test('what the operator granted is still revoked after a restore that drops the status', async () => {
  const { kube, garage } = harness;
  await create(BUCKET, 'restored', {
    keyPermissions: [{ keyRef: { name: 'app' }, write: true }],
    localAliases: [{ keyRef: 'app', alias: 'mine' }],
  });
  await create(KEY, 'app', {
    bucketPermissions: [{ bucketRef: { name: 'restored' }, read: true }],
  });
  const [{ keyId }, { bucketId }] = await Promise.all([
    ready(kube, KEY, 'app'),
    ready(kube, BUCKET, 'restored'),
  ]);
  await garage.api.post('AllowBucketKey', {
    bucketId,
    accessKeyId: keyId,
    permissions: { owner: true },
  });

  await harness.whileStopped(() =>
    Promise.all([dropStatus(kube, KEY, 'app'), dropStatus(kube, BUCKET, 'restored')]),
  );
  await Promise.all([ready(kube, KEY, 'app'), ready(kube, BUCKET, 'restored')]);
  await edit(KEY, 'app', { bucketPermissions: null });
  await edit(BUCKET, 'restored', { keyPermissions: null, localAliases: null });
  await Promise.all([ready(kube, KEY, 'app'), ready(kube, BUCKET, 'restored')]);
  expect((await harness.keyInfo(keyId)).buckets).toMatchObject([
    { localAliases: [], permissions: { read: false, write: false, owner: true } },
  ]);
});

test('a local alias for a key without rights becomes Ready, and is removed again', async () => {
  await create(BUCKET, 'aliased', { localAliases: [{ keyRef: 'app', alias: 'nickname' }] });
  expect((await ready(harness.kube, BUCKET, 'aliased')).localAliases).toMatchObject([
    { alias: 'nickname' },
  ]);
  expect(await localAliasesOf('aliased')).toEqual(['nickname']);
  await edit(BUCKET, 'aliased', { localAliases: null });
  await ready(harness.kube, BUCKET, 'aliased');
  expect(await localAliasesOf('aliased')).toEqual([]);
});

test('a lifecycle prefix keeps its outer spaces, also where an earlier release lost them', async () => {
  const { kube, garage } = harness;
  const prefixes = [' tmp ', ' ', '\tlogs\n'];
  const rules = prefixes.map((prefix, index) => ({
    id: `rule-${index}`,
    status: 'Enabled',
    filter: { prefix },
    expirationDays: 1,
  }));
  const keyPermissions = [{ keyRef: { name: 'app' }, read: true, write: true, owner: true }];
  await create(BUCKET, 'spaced', { lifecycle: { rules }, keyPermissions });
  const status = await ready(kube, BUCKET, 'spaced');
  const credentials = await credentialsOf(kube, 'app');
  const inForce = async () => (await garage.s3(credentials, 'GET', '/spaced?lifecycle')).text;
  const prefixesInForce = async () =>
    [...(await inForce()).matchAll(/<Prefix>(.*?)<\/Prefix>/gs)].map(([, prefix]) => prefix);
  expect(await prefixesInForce()).toEqual(prefixes);

  await harness.whileStopped(async () => {
    const trimmed = (await inForce()).replaceAll(/(?<=<Prefix>)\s+|\s+(?=<\/Prefix>)/g, '');
    await garage.s3(credentials, 'PUT', '/spaced?lifecycle', trimmed);
    expect(await prefixesInForce()).toEqual(['tmp', '', 'logs']);
    await setStatus(kube, BUCKET, 'spaced', {
      ...status,
      lifecycleDigest: shortHash(canonicalJson(rules)),
      lifecycleReceipt: shortHash(await inForce()),
    });
  });
  await eventually(async () => expect(await prefixesInForce()).toEqual(prefixes));
});

test('a bucket refuses a key of another cluster, and takes one of a handle on its own', async () => {
  const { kube, garage } = harness;
  const other = await startGarageWithLayout();
  try {
    await harness.addHandle('other', other);
    await kube.create(manifest(CLUSTER, { connectTo: { clusterRef: { name: 'garage' } } }, 'same'));
    // The other Garage has a key with the id of an unrelated key here.
    const { accessKeyId } = await garage.api.post('CreateKey', { name: 'unrelated' });
    const importKey = { accessKeyId, secretAccessKey: 'e'.repeat(64) };
    await create(KEY, 'foreign', { clusterRef: { name: 'other' }, importKey });
    await create(KEY, 'native', { clusterRef: { name: 'same' } });
    const [{ keyId }] = await Promise.all([
      ready(kube, KEY, 'native'),
      ready(kube, KEY, 'foreign'),
    ]);

    const keyPermissions = ['foreign', 'native'].map((name) => ({ keyRef: { name }, read: true }));
    await create(BUCKET, 'picky', { keyPermissions });
    await untilReason(
      kube,
      BUCKET,
      'picky',
      'PermissionsReady',
      'UnresolvedReference',
      /another cluster/,
    );
    expect((await harness.bucketInfo('picky')).keys).toMatchObject([{ accessKeyId: keyId }]);

    // These tests run without webhooks, which would refuse this edit.
    await edit(KEY, 'foreign', { clusterRef: { name: 'garage' } });
    await untilReason(kube, KEY, 'foreign', 'KeyReady', 'ClusterChanged');
    expect(await credentialsOf(kube, 'foreign')).toEqual(importKey);
  } finally {
    await other.stop();
  }
});
