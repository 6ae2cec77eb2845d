import { expect, test } from '@jest/globals';
import { BUCKET, KEY } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { eventually } from '../../../support/eventually.js';
import { eventsOf, secretOf, untilReason } from '../../../support/resources.js';
import { credentialsOf, ready, remove, useHandle } from './handle.js';

const harness = useHandle();

test('a rotated import is named, the old key goes on working, and a new resource imports the new one', async () => {
  const { kube } = harness;
  const credentials = (id: string, secret = id) => ({
    accessKeyId: `GK${id.repeat(12)}`,
    secretAccessKey: secret.repeat(32),
  });
  function store({ accessKeyId, secretAccessKey }) {
    const entries = { 'access-key-id': accessKeyId, 'secret-access-key': secretAccessKey };
    const metadata = { name: 'from-vault', annotations: { 'glance-operator/importable': 'true' } };
    return kube.apply({ ...secretOf('from-vault', entries), metadata });
  }
  const create = () =>
    harness.create(kube, KEY, 'imported', { importKey: { secretRef: { name: 'from-vault' } } });
  await store(credentials('a1'));
  await create();
  await ready(kube, KEY, 'imported');

  await store(credentials('a1', 'b2'));
  await untilReason(kube, KEY, 'imported', 'KeyReady', 'SecretMismatch', /another secret/);
  await store(credentials('b2'));
  await untilReason(kube, KEY, 'imported', 'Stalled', 'SecretMismatch', /another key/);
  expect(JSON.stringify(await kube.get(KEY, 'imported'))).not.toContain('b2b2');
  expect(await credentialsOf(kube, 'imported')).toEqual(credentials('a1'));

  await remove(kube, KEY, 'imported');
  await create();
  await ready(kube, KEY, 'imported');
  expect(await credentialsOf(kube, 'imported')).toEqual(credentials('b2'));
  await kube.delete(kinds.Secret, 'from-vault');
  await kube.patch(KEY, 'imported', { spec: { name: 'renamed' } });
  await ready(kube, KEY, 'imported');
});

test('a bucket that fills its quota gets a condition and a Warning, and stays Ready', async () => {
  const { kube, garage } = harness;
  await harness.create(kube, BUCKET, 'small', { quotas: { maxSize: '1Ki' } });
  const bucketPermissions = [{ bucketRef: { name: 'small' }, read: true, write: true }];
  await harness.create(kube, KEY, 'small', { bucketPermissions });
  await ready(kube, KEY, 'small');
  await untilReason(kube, BUCKET, 'small', 'QuotaAvailable', 'WithinQuota');

  const key = await credentialsOf(kube, 'small');
  let used = 0;
  for (const [size, reason] of [
    [1000, 'QuotaNearlyFull'],
    [24, 'QuotaFull'],
  ]) {
    await garage.s3(key, 'PUT', `/small/${size}`, 'a'.repeat(size));
    used += size;
    await eventually(async () => expect((await harness.bucketInfo('small')).bytes).toBe(used));
    // The operator would otherwise look again only after a minute.
    await kube.patch(BUCKET, 'small', { metadata: { labels: { reason } } });
    await untilReason(kube, BUCKET, 'small', 'QuotaAvailable', reason, /quotas.maxSize/);
  }
  expect((await garage.s3(key, 'PUT', '/small/more', 'a')).status).toBe(403);
  await ready(kube, BUCKET, 'small');

  await kube.patch(BUCKET, 'small', { spec: { quotas: { maxSize: '1Mi' } } });
  await untilReason(kube, BUCKET, 'small', 'QuotaAvailable', 'WithinQuota');
  const warnings = (await eventsOf(kube, BUCKET, 'small')).filter(({ type }) => type === 'Warning');
  expect(warnings.map(({ reason }) => reason)).toEqual(['QuotaNearlyFull', 'QuotaFull']);
});
