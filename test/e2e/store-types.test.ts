// One Glance with a store of each type, on real Garage, Ceph and Swift and on a claim.
import { readFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { createServer } from 'node:https';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { glanceBackendKind } from '../../crds/glance/index.js';
import { kinds } from '../../crds/kinds.js';
import { RELEASES } from '../../tools/images/glance.js';
import { NODE_ADDRESS } from '../../tools/node/addresses.js';
import { secret } from '../../tools/node/manifests.js';
import { rbd, startCeph } from '../../tools/node/neighbours/ceph.js';
import { CA, SERVER } from '../../tools/node/neighbours/certificates.js';
import { bucketInfo } from '../../tools/node/neighbours/garage.js';
import {
  createMember,
  createServiceUser,
  KEYSTONE,
  userToken,
} from '../../tools/node/neighbours/keystone.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { startSwift, swiftObjects } from '../../tools/node/neighbours/swift.js';
import { checksumOf, MiB, rawDisk } from '../../tools/node/openstack.js';
import { folderOf } from '../../tools/node/volumes.js';
import { eventually } from '../support/eventually.js';
import { Glance } from './support/glance.js';
import { killApi } from './support/kill.js';
import { uniqueName, useNamespace } from './support/namespace.js';
import { copyImage, expectServed, untilCopied } from './support/requests.js';
import { listen } from './support/servers.js';
import { attach, openUpload, rookPool, send, uploadTo } from './support/stores.js';

/** Each of these characters means something to one of the parsers on the way. */
const SWIFT_PASSWORD = ' "100% $ure; #1\' ';

const kube = useNamespace();
const servers = [];

beforeAll(async () => {
  servers.push(await startCeph());
  servers.push(await startSwift());
  await kube.apply(secret('private-ca', { 'ca.crt': readFileSync(CA.cert, 'utf8') }));
});

afterAll(() => Promise.all(servers.map((server) => server.stop())));

describe.each(RELEASES)('%s', (release) => {
  const [pool, container] = [uniqueName(), uniqueName()];
  let glance: Glance;

  beforeAll(async () => {
    const ceph = await rookPool(kube, pool);
    await createServiceUser(container, SWIFT_PASSWORD);
    await kube.apply(secret(container, { 'swift-password': SWIFT_PASSWORD }));
    const swift = {
      authURL: KEYSTONE.url,
      user: { name: container, projectName: 'service' },
      credentialsSecretRef: { name: container },
      container,
      createContainerOnPut: true,
      largeObjectChunkSize: 2,
    };
    const spec = {
      caBundleSecretRef: { name: 'private-ca' },
      apiServer: { uwsgi: { threads: 8 } },
      // From 2026.2, the URL of a location has to pass this filter too.
      importFiltering: { allowedPorts: [], allowedNetworks: [`${NODE_ADDRESS}/32`] },
    };
    glance = await Glance.apply(kube, { release, spec, backend: { storeID: 's3' } });
    await attach(glance, 'rbd', { type: 'RBD', rbd: ceph });
    await attach(glance, 'swift', { type: 'Swift', swift });
    const claim = { size: '1Gi', accessMode: 'ReadWriteOnce' };
    await attach(glance, 'file', { type: 'File', file: { claim } });
    await attach(glance, 'web', { type: 'HTTP' });
    await glance.ready();
  });

  afterAll(async () => {
    await glance.remove();
    const claim = await kube.get(kinds.PersistentVolumeClaim, claimName());
    expect(claim.metadata.deletionTimestamp).toBeUndefined();
  });

  const claimName = () => `${glance.name}-store-${glance.name}-file`;

  /** Whether the store's own server has data of this image. */
  const holds = {
    rbd: async (id) => (await rbd('ls', pool)).includes(id),
    swift: async (id) => (await swiftObjects(container)).some((name) => name.startsWith(id)),
    async file(id) {
      const { spec } = await kube.get(kinds.PersistentVolumeClaim, claimName());
      return (await readdir(folderOf(spec.volumeName))).includes(id);
    },
    s3: async () => (await bucketInfo(glance.account.name)).objects > 0,
  };

  test.each(Object.keys(holds))(
    'an image goes into %s, comes back and is deleted',
    async (store) => {
      const { images } = glance;
      const image = await uploadTo(images, store, rawDisk(11 * MiB));
      expect(await images.show(image.id)).toMatchObject({ status: 'active', stores: store });
      await expectServed(images, image);
      await eventually(async () => expect(await holds[store](image.id)).toBe(true));
      await images.discard(image.id);
      await eventually(async () => expect(await holds[store](image.id)).toBe(false));
    },
  );

  test.each([
    ['s3', 'rbd'],
    ['rbd', 'swift'],
    ['swift', 'file'],
  ])('an image is copied from %s to %s, and is served from there', async (from, to) => {
    const { images } = glance;
    const image = await uploadTo(images, from, rawDisk(3 * MiB));
    expect(await copyImage(images, image.id, to)).toBe(202);
    await untilCopied(images, image.id, [from, to]);
    expect(await send(images, 'DELETE', `/../stores/${from}/${image.id}`)).toBe(204);
    await expectServed(images, image);
  });

  test('each backend counts the images that were copied to it', async () => {
    await glance.checkNow();
    const statusOf = async (name) => (await kube.get(glanceBackendKind, name)).status;
    for (const store of ['rbd', 'swift', 'file']) {
      await eventually(async () =>
        expect(await statusOf(`${glance.name}-${store}`)).toMatchObject({
          images: 1,
          bytes: 3 * MiB,
        }),
      );
    }
    expect(await statusOf(glance.name)).toMatchObject({ images: 0, bytes: 0 });
  });

  test("a Swift location holds only the reference's name, and many threads can read it", async () => {
    const image = await uploadTo(glance.images, 'swift', rawDisk(4096));
    const query = `SELECT value FROM image_locations WHERE image_id = '${image.id}'`;
    expect(await sql(query, glance.account.name)).toContain(
      `swift+config://ref1/${container}/${image.id}`,
    );
    await Promise.all(Array.from({ length: 8 }, () => expectServed(glance.images, image)));
  });

  test('only a service may register a URL, and only on a server that Glance trusts', async () => {
    const { images, account } = glance;
    const data = rawDisk(4096);
    const tls = { cert: readFileSync(SERVER.cert), key: readFileSync(SERVER.key) };
    const hosts = new Set<string>();
    const server = createServer(tls, ({ headers }, response) => {
      hosts.add(headers.host);
      response.setHeader('content-length', data.length).end(data);
    });
    const web = await listen('web', server);
    const member = await createMember(uniqueName());
    const asMember = { 'x-auth-token': member.token };
    const service = await userToken(account.name, account.servicePassword);
    const asService = { ...asMember, 'x-service-token': service };
    const id = await images.register('raw', { owner: member.project });
    const register = (host: string, headers: object) =>
      send(
        images,
        'POST',
        `/${id}/locations`,
        { url: `https://${host}:${web.port}/disk` },
        headers,
      );
    try {
      expect(await register(web.host, asMember)).toBe(403);

      // The certificate's wildcard does not cover this name.
      expect(await register(`other.${web.host}`, asService)).toBe(202);
      await eventually(async () =>
        expect(await glance.kubectl('logs', `deploy/${glance.name}`)).toMatch(
          /CERTIFICATE_VERIFY|doesn't match/,
        ),
      );
      expect(hosts.size).toBe(0);

      await eventually(async () => expect(await register(web.host, asService)).toBe(202));
      await eventually(async () =>
        expect(await images.show(id)).toMatchObject({ status: 'active', stores: 'web' }),
      );
      await expectServed(images, { id, checksum: checksumOf(data) });
    } finally {
      web.close();
    }
  });

  test('an upload whose pod was killed can be tried again with other data', async () => {
    const { images } = glance;
    const uploads = [];
    for (const store of ['rbd', 'swift', 'file']) {
      const id = await images.register();
      (await openUpload(images, id, store)).on('error', () => {}).write(rawDisk(9 * MiB));
      await eventually(async () => expect(await holds[store](id)).toBe(true));
      uploads.push({ id, store });
    }
    await killApi(glance);
    for (const { id, store } of uploads) {
      await images.becomes(id, { status: 'queued' });
      expect(await holds[store](id)).toBe(false);
      await expectServed(images, await uploadTo(images, store, rawDisk(MiB), id));
    }
  });
});
