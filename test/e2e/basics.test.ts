import { beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { bucketInfo } from '../../tools/node/neighbours/garage.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { MiB } from '../../tools/node/openstack.js';
import { Glance } from './support/glance.js';
import type { StoredImage } from './support/images.js';
import { soon, useNamespace } from './support/namespace.js';

const kube = useNamespace();
let glance: Glance;
let image: StoredImage;

beforeAll(async () => {
  glance = await Glance.install(kube, { stock: true });
  image = await glance.images.store(8 * MiB);
});

const objectsInBucket = async () => (await bucketInfo(glance.account.name)).objects;

test('the namespace that admitted the pods refuses one that is not restricted or not bounded', async () => {
  const [pod] = await glance.pods();
  const { spec } = pod as unknown as { spec: { containers: object[] } };
  const tryWith = (change: object) => {
    const containers = [{ ...spec.containers[0], ...change }];
    const copy = { ...pod, metadata: { name: 'copy' }, spec: { ...spec, containers } };
    return kube.create(copy, { dryRun: 'All' });
  };
  await expect(tryWith({ securityContext: {} })).rejects.toThrow('violates PodSecurity');
  await expect(tryWith({ resources: {} })).rejects.toThrow('failed quota');
});

test('an upload reaches the bucket, with its checksum recorded', async () => {
  await glance.images.becomes(image.id, { status: 'active', os_hash_value: image.checksum });
  await soon(async () => expect(await objectsInBucket()).toBe(1));
});

test('a download has the same checksum', () => glance.images.expectIntact(image));

test('deleting the image empties the bucket', async () => {
  await glance.images.run('image', 'delete', image.id);
  await soon(async () => expect(await objectsInBucket()).toBe(0));
});

test('deleting the Glance removes its workloads and keeps its database', async () => {
  await glance.remove();
  for (const kind of [kinds.Deployment, kinds.Service, kinds.Job, kinds.CronJob, kinds.Pod]) {
    await soon(async () => expect(await kube.list(kind)).toEqual([]));
  }
  expect(await sql('SELECT id FROM images', glance.account.name)).toEqual([image.id]);
});
