import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { RELEASES } from '../../tools/images/glance.js';
import { s3Secret } from '../../tools/node/manifests.js';
import { createKey, deleteKey } from '../../tools/node/neighbours/garage.js';
import { Glance } from './support/glance.js';
import type { StoredImage } from './support/images.js';
import { useNamespace } from './support/namespace.js';

const kube = useNamespace();
const backend = { storeID: 's3_store' };

describe.each(RELEASES)('%s on the database and bucket of an earlier Glance', (release) => {
  let glance: Glance;
  let image: StoredImage;

  beforeAll(async () => {
    const earlier = await Glance.install(kube, { release, backend });
    image = await earlier.images.store();
    await earlier.remove();
    glance = await Glance.install(kube, { release, backend, account: earlier.account });
  });
  afterAll(() => glance.remove());

  test('serves the old images', async () => {
    expect(await glance.images.show(image.id)).toMatchObject({ stores: 's3_store' });
    await glance.images.expectIntact(image);
  });

  test('serves them with a new S3 key, once the old one is gone', async () => {
    const { name: bucket, s3Key } = glance.account;
    await glance.roll(async () => kube.apply(s3Secret(bucket, await createKey(bucket))));
    await deleteKey(s3Key);
    await glance.images.expectIntact(image);
  });
});
