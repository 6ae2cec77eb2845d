import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { scratchFolder } from '../../tools/cluster/process.js';
import { checksumOf, MiB, rawDisk } from '../../tools/node/openstack.js';
import { run } from '../../tools/setup/step.js';
import { Glance, type Pod } from './support/glance.js';
import { soon, useNamespace } from './support/namespace.js';
import { listen, type Listening } from './support/servers.js';

const STAGING_MIB = 32;

const kube = useNamespace();
const disk = rawDisk(2 * MiB);
const requested: string[] = [];
let mirror: Listening;
let glance: Glance;

async function asQcow2(raw: Buffer): Promise<Buffer> {
  const { path: cwd, remove } = scratchFolder();
  writeFileSync(join(cwd, 'raw'), raw);
  await run('qemu-img', ['convert', '-f', 'raw', '-O', 'qcow2', 'raw', 'qcow2'], { cwd });
  const converted = readFileSync(join(cwd, 'qcow2'));
  remove();
  return converted;
}

async function importFrom(path: string, diskFormat?: string): Promise<string> {
  const id = await glance.images.register(diskFormat);
  const uri = `--uri=${mirror.url}${path}`;
  await glance.images.run('image', 'import', '--method=web-download', uri, id);
  return id;
}

beforeAll(async () => {
  const archive = gzipSync(await asQcow2(disk));
  const server = createServer(({ url = '' }, response) => {
    requested.push(url);
    // The kubelet measures now and then, so the oversized download stays open until it has.
    if (url === '/oversized') response.write(rawDisk(2 * STAGING_MIB * MiB));
    else response.end(url === '/disk.qcow2.gz' ? archive : disk);
  });
  mirror = await listen('mirror', server);
  const importPlugins = {
    decompression: {},
    conversion: { outputFormat: 'raw' },
    injectMetadata: { properties: { origin: 'mirror:$1' }, ignoreUserRoles: [] },
  };
  const staging = { sizeLimit: `${STAGING_MIB}Mi` };
  glance = await Glance.install(kube, { spec: { importPlugins, staging } });
});
afterAll(() => mirror.close());

test('the default filter refuses the mirror', async () => {
  // The client hides a refusal, and exits 0.
  const id = await importFrom('/disk.raw');
  expect(await glance.kubectl('logs', `deployment/${glance.name}`)).toMatch(
    new RegExp(`POST /v2/images/${id}/import .* 400\\)`),
  );
  expect(await glance.images.show(id)).toMatchObject({ status: 'queued' });
  expect(requested).toEqual([]);
});

test('a widened filter admits it', async () => {
  const importFiltering = {
    allowedSchemes: ['http'],
    allowedHosts: [mirror.host],
    allowedPorts: [mirror.port],
  };
  await glance.roll(() => glance.edit({ importFiltering }));
  const id = await importFrom('/disk.raw');
  await glance.images.becomes(id, { status: 'active' });
  await glance.images.expectIntact({ id, checksum: checksumOf(disk) });
});

test('a gzipped qcow2 comes out raw, with the injected property', async () => {
  const id = await importFrom('/disk.qcow2.gz', 'qcow2');
  await glance.images.becomes(id, { status: 'active', disk_format: 'raw', origin: 'mirror:$1' });
  await glance.images.expectIntact({ id, checksum: checksumOf(disk) });
});

test('an import above staging.sizeLimit evicts the pod, which is explained, and the API recovers', async () => {
  const [{ metadata }] = await glance.pods();
  await glance.roll(() => importFrom('/oversized'));
  expect((await kube.get<Pod>(kinds.Pod, metadata.name)).status.reason).toBe('Evicted');
  await soon(async () => expect(await glance.warnings()).toMatch(/staging\b.*staging\.sizeLimit/));
  await glance.images.expectIntact(await glance.images.store());
});
