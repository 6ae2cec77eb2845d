// A Glance whose default store is in a real Ceph: clones, and the mistakes that must reach no pod.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { glanceBackendKind } from '../../crds/glance/index.js';
import { kinds } from '../../crds/kinds.js';
import { NODE_FOLDER } from '../../tools/node/addresses.js';
import { type Ceph, createCephUser, rbd, startCeph } from '../../tools/node/neighbours/ceph.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { checksumOf, MiB, rawDisk } from '../../tools/node/openstack.js';
import { eventually } from '../support/eventually.js';
import { Glance } from './support/glance.js';
import type { StoredImage } from './support/images.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';
import { expectServed, putImage } from './support/requests.js';
import { attach, rookPool, send } from './support/stores.js';

const kube = useNamespace();
const pool = uniqueName();
let ceph: Ceph;
let glance: Glance;
let image: StoredImage;

beforeAll(async () => {
  ceph = await startCeph();
  const block = { ...(await rookPool(kube, pool)), timeoutSeconds: 5 };
  glance = await Glance.install(kube, { backend: { type: 'RBD', s3: undefined, rbd: block } });
  image = await putImage(glance.images, rawDisk(9 * MiB));
});

afterAll(() => ceph.stop());

const editRbd = (rbd: object) => kube.patch(glanceBackendKind, glance.name, { spec: { rbd } });
const runningPods = async () =>
  (await glance.pods())
    .filter(({ status }) => status.phase === 'Running')
    .map(({ metadata }) => metadata.uid);

/** Makes a mistake, and expects the conditions to name it while the same pods go on working. */
async function expectHeld(mistake: () => Promise<unknown>, cause: RegExp): Promise<void> {
  const before = await runningPods();
  await mistake();
  await soon(async () => expect(await glance.problems()).toMatch(cause));
  process.stderr.write(`${await glance.problems()}\n`);
  expect(await runningPods()).toEqual(before);
  await expectServed(glance.images, image);
  await expectServed(glance.images, await putImage(glance.images));
}

test('a wrong key is named', async () => {
  const { data } = await kube.get(kinds.Secret, pool);
  const userKey = await createCephUser(uniqueName(), [pool]);
  await expectHeld(
    () => kube.patch(kinds.Secret, pool, { stringData: { userKey } }),
    new RegExp(`Ceph refuses the key of client.${pool}`),
  );
  expect(await glance.problems()).not.toContain(userKey);
  await kube.patch(kinds.Secret, pool, { data });
  await glance.ready();
});

test('a missing pool is named', async () => {
  await expectHeld(() => editRbd({ pool: 'absent' }), /Ceph has no pool "absent"/);
  await editRbd({ pool });
  await glance.ready();
});

test('an unbound claim is named', async () => {
  const file = { claim: { size: '1Gi', storageClassName: 'absent' } };
  await expectHeld(() => attach(glance, 'disk', { type: 'File', file }), /is not bound.*"absent"/);
  await kube.delete(glanceBackendKind, `${glance.name}-disk`);
  await glance.ready();
});

test('a request to a lost cluster fails, and frees its worker', async () => {
  process.kill(ceph.monitor.pid, 'SIGSTOP');
  try {
    await expect(expectServed(glance.images, image)).rejects.toThrow();
  } finally {
    process.kill(ceph.monitor.pid, 'SIGCONT');
  }
  await eventually(() => expectServed(glance.images, image));
});

test('locations are not shown while one holds a password', async () => {
  const old = await putImage(glance.images);
  const location = `swift+https://service%3Aglance:hunter2@keystone.test/v3/glance/${old.id}`;
  const update = `UPDATE image_locations SET value = '${location}', meta_data = '{}' WHERE image_id = '${old.id}'`;
  await sql(update, glance.account.name);
  await expectHeld(
    () => editRbd({ copyOnWriteClones: true }),
    new RegExp(`credentials.*${old.id}`),
  );
  expect(await glance.problems()).not.toContain('hunter2');
  expect(await glance.images.show(old.id)).not.toHaveProperty('direct_url');
  await editRbd({ copyOnWriteClones: false });
  await sql(`DELETE FROM image_locations WHERE image_id = '${old.id}'`, glance.account.name);
  await glance.ready();
});

test('an image is cloned from the snapshot that Glance shows, and cannot be deleted under its clone', async () => {
  const { images } = glance;
  await glance.roll(() => editRbd({ copyOnWriteClones: true }));
  const { direct_url: url } = await images.show(image.id);
  expect(url).toBe(`rbd://${ceph.fsid}/${pool}/${image.id}/snap`);

  const exported = join(NODE_FOLDER, 'ceph', 'clone');
  await rbd('clone', `${pool}/${image.id}@snap`, `${pool}/clone`);
  await rbd('export', `${pool}/clone`, exported);
  expect(checksumOf(await readFile(exported))).toBe(image.checksum);
  expect(await send(images, 'DELETE', `/${image.id}`)).toBe(409);
  await expectServed(images, image);
});
