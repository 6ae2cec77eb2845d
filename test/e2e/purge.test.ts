import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { createAccount, secret } from '../../tools/node/manifests.js';
import { CA, CLIENT } from '../../tools/node/neighbours/certificates.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { Glance } from './support/glance.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace();
let glance: Glance;
let live: string, young: string, old: string;

const query = (statements: string) => sql(statements, glance.account.name);
const imagesWithLocation = async () => (await query('SELECT image_id FROM image_locations')).sort();
const imageRows = async () => (await query('SELECT id FROM images')).sort();

async function runPurge(): Promise<void> {
  const job = uniqueName();
  await glance.kubectl('create', 'job', job, `--from=cronjob/${glance.name}-db-purge`);
  await soon(async () => expect(await glance.kubectl('get', 'job', job)).toContain('Complete'));
}

beforeAll(async () => {
  const pem = (path: string) => readFileSync(path, 'utf8');
  await kube.apply(secret('ca', { 'ca.crt': pem(CA.cert) }));
  await kube.apply(secret('client', { 'tls.crt': pem(CLIENT.cert), 'tls.key': pem(CLIENT.key) }));
  const tls = {
    mode: 'verify-full',
    caBundleSecretRef: { name: 'ca' },
    clientCertSecretRef: { name: 'client' },
  };
  glance = await Glance.install(kube, {
    account: await createAccount({ name: uniqueName(), requireTls: true }),
    spec: { database: { tls }, dbPurge: { retentionDays: 7 } },
  });

  const stored = async () => (await glance.images.store()).id;
  [live, young, old] = [await stored(), await stored(), await stored()];
  await glance.images.run('image', 'delete', young, old);
  for (const [id, days] of [
    [young, 6],
    [old, 8],
  ]) {
    const backdate = `SET deleted_at = UTC_TIMESTAMP() - INTERVAL ${days} DAY WHERE`;
    await query(`UPDATE images ${backdate} id = '${id}'`);
    for (const table of ['image_locations', 'image_properties']) {
      await query(`UPDATE ${table} ${backdate} image_id = '${id}'`);
    }
  }
});

test('db-sync and the API work on a database that requires TLS', async () => {
  const { name } = glance.account;
  expect(await sql(`SHOW CREATE USER ${name}`)).toEqual([expect.stringContaining('REQUIRE X509')]);
  expect(await query('SELECT namespace FROM metadef_namespaces')).toContain('OS::Compute::Libvirt');
  expect(await imagesWithLocation()).toEqual([live, young, old].sort());
});

test('the purge removes old rows, keeps young ones, and leaves the images table alone', async () => {
  await runPurge();
  expect(await imagesWithLocation()).toEqual([live, young].sort());
  expect(await imageRows()).toEqual([live, young, old].sort());
});

test('it purges the images table when asked', async () => {
  await glance.edit({ dbPurge: { purgeImagesTable: true } });
  await soon(async () =>
    expect(await glance.kubectl('get', 'cronjobs', '-o=json')).toContain('purge_images_table'),
  );
  await runPurge();
  expect(await imageRows()).toEqual([live, young].sort());
});
