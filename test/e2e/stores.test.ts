import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { RELEASES } from '../../tools/images/glance.js';
import { backendManifest, s3Secret } from '../../tools/node/manifests.js';
import { bucketInfo, createBucket } from '../../tools/node/neighbours/garage.js';
import { MiB } from '../../tools/node/openstack.js';
import { Glance, withSpec } from './support/glance.js';
import type { StoredImage } from './support/images.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace();

describe.each(RELEASES)('%s with two stores', (release) => {
  const second = uniqueName();
  let glance: Glance;
  let image: StoredImage;

  beforeAll(async () => {
    await kube.apply(s3Secret(second, await createBucket(second)));
    glance = await Glance.apply(kube, { release });
    await kube.apply(withSpec(backendManifest(second, glance.name, second), { isDefault: false }));
    await glance.ready();
    image = await glance.images.store(12 * MiB);
  });
  afterAll(() => glance.remove());

  test('an upload goes to the default store and comes back intact', async () => {
    await glance.images.becomes(image.id, { stores: glance.name, os_hash_value: image.checksum });
    await glance.images.expectIntact(image);
  });

  test('copy-image fills the other store, which then serves the image alone', async () => {
    const { images } = glance;
    await images.run('image', 'import', image.id, '--method=copy-image', '--store', second);
    await images.becomes(image.id, { stores: `${glance.name},${second}` });
    await images.run('image', 'delete', '--store', glance.name, image.id);
    await soon(async () => expect(await bucketInfo(glance.name)).toMatchObject({ objects: 0 }));
    await images.expectIntact(image);
  });
});
