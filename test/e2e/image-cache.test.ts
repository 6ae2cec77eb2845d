import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { S3_PORT } from '../../tools/node/neighbours/garage.js';
import { MiB } from '../../tools/node/openstack.js';
import { Glance } from './support/glance.js';
import { answerTo, type StoredImage } from './support/images.js';
import { soon, useNamespace } from './support/namespace.js';
import { relayTo, type Listening } from './support/servers.js';

const CACHE = '/var/lib/glance/image-cache';

/** The mark is at 80% of the limit. Two images pass it, and stay below the limit. */
const [LIMIT_MIB, MARK_KIB, IMAGE_MIB] = [20, 16 * 1024, 9];

const kube = useNamespace();
let store: Listening;
let glance: Glance;
let first: StoredImage;
let second: StoredImage;

const target = () => [`deployment/${glance.name}`, '--container=cache-maintenance'];
const inSidecar = (script: string) =>
  glance.kubectl('exec', ...target(), '--', 'sh', '-ec', `cd ${CACHE}; ${script}`);
const sidecarLog = () => glance.kubectl('logs', ...target());

beforeAll(async () => {
  store = await relayTo(S3_PORT);
  glance = await Glance.install(kube, {
    spec: {
      imageCache: { sizeLimit: `${LIMIT_MIB}Mi`, maintenanceInterval: '1m' },
      // So that boto3 gives up at once on a store that is down.
      deployment: { env: [{ name: 'AWS_MAX_ATTEMPTS', value: '1' }] },
    },
    backend: { s3: { host: store.url } },
  });
  first = await glance.images.store(IMAGE_MIB * MiB);
  second = await glance.images.store(IMAGE_MIB * MiB);
});
afterAll(() => store.close());

test('the sidecar prunes the cache to its mark, oldest image first', async () => {
  await glance.images.expectIntact(first);
  expect(await inSidecar('ls')).toContain(first.id);
  await glance.images.expectIntact(second);
  await soon(async () => expect(await inSidecar('ls')).not.toContain(first.id));
  expect(await inSidecar('ls')).toContain(second.id);
  expect(parseInt(await inSidecar('du -sk'))).toBeLessThanOrEqual(MARK_KIB);
});

test('while the store is down, only the cached image is served', async () => {
  store.close();
  await glance.images.expectIntact(second);
  await expect(glance.images.download(first.id)).rejects.toThrow(`${first.id}/file`);
});

test('a download says that its connection ends with it, so one that fails leaves no client waiting', async () => {
  const ask = async (path: string) => {
    const request = await glance.images.open('GET', path, { connection: 'keep-alive' });
    return (await answerTo(request.end())).destroy().headers.connection;
  };
  expect(await ask(`/${second.id}/file`)).toBe('close');
  expect(await ask(`/${second.id}`)).not.toBe('close');
});

test('a failing pruner is logged, and leaves the pod Ready', async () => {
  await inSidecar('mv cache.db intact; echo "this is no database" >cache.db');
  const failed = `glance-cache-maintenance failed: 1 consecutive, cache at \\d+ KiB of ${MARK_KIB}\n`;
  await soon(async () => expect(await sidecarLog()).toMatch(new RegExp(failed)));
  const running = { ready: true, restartCount: 0 };
  expect(await glance.pods()).toMatchObject([
    { status: { containerStatuses: [running, running] } },
  ]);

  await inSidecar('mv intact cache.db; mkdir -m 0 unreadable');
  await soon(async () => {
    const log = await sidecarLog();
    expect(log).toContain(`unmeasured: could not measure ${CACHE}; running a pass anyway\n`);
    expect(log).toMatch(/glance-cache-maintenance recovered: after \d+ consecutive failures\n/);
  });
});
