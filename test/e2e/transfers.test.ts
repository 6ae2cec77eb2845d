import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { checksumOf, MiB, rawDisk } from '../../tools/node/openstack.js';
import { Glance } from './support/glance.js';
import { answerTo, type StoredImage } from './support/images.js';
import { useNamespace } from './support/namespace.js';

const kube = useNamespace();

/** Far more than the buffers between Glance and a client hold. */
const LARGE = 96 * MiB;
const WORKERS = 2;

/** Reads at an even pace, so that the download takes this long. */
async function checksumAfter(seconds: number, download: IncomingMessage): Promise<string> {
  const started = Date.now();
  const chunks = [];
  let received = 0;
  for await (const chunk of download) {
    chunks.push(chunk);
    received += chunk.length;
    await sleep(Math.max(0, started + (received / LARGE) * seconds * 1000 - Date.now()));
  }
  return checksumOf(Buffer.concat(chunks));
}

describe.each([
  ['eventlet', '2025.2'],
  ['uWSGI', '2026.1'],
])('under %s', (_, release) => {
  let glance: Glance;
  let image: StoredImage;

  beforeAll(async () => {
    const spec = {
      apiServer: { workers: WORKERS, uwsgi: { processes: WORKERS, threads: 1 } },
      deployment: { terminationGracePeriodSeconds: 300 },
    };
    glance = await Glance.install(kube, { release, spec });
    image = await glance.images.store(LARGE);
  });
  afterAll(() => glance.remove());

  test.each([4, 64])('an upload in chunks of %d MiB arrives whole', async (size) => {
    const chunks = [rawDisk(size * MiB), rawDisk(size * MiB)];
    const id = await glance.images.register();
    const upload = await glance.images.open('PUT', `/${id}/file`, {
      'content-type': 'application/octet-stream',
      'transfer-encoding': 'chunked',
      connection: 'keep-alive',
    });
    for (const chunk of chunks) upload.write(chunk);
    const { statusCode, headers } = (await answerTo(upload.end())).resume();
    expect(statusCode).toBe(204);
    // Both servers close this connection, and a client that is not told loses its next request.
    expect(headers.connection).toBe('close');
    await glance.images.expectIntact({ id, checksum: checksumOf(Buffer.concat(chunks)) });
  });

  test('downloads that hold every worker for 90 s cause no restart', async () => {
    const [before] = await glance.pods();
    const slow = async () => checksumAfter(100, await glance.images.get(`/${image.id}/file`));
    const checksums = await Promise.all(Array.from({ length: WORKERS }, slow));
    expect(checksums).toEqual(Array(WORKERS).fill(image.checksum));
    expect(await glance.pods()).toMatchObject([
      {
        metadata: { uid: before.metadata.uid },
        status: { containerStatuses: [{ restartCount: 0 }] },
      },
    ]);
    await glance.ready();
  });

  test('a download completes although its pod is told to stop, and then the pod ends', async () => {
    const [pod] = await glance.pods();
    const download = await glance.images.get(`/${image.id}/file`);
    await glance.roll(async () => {
      await kube.delete(kinds.Pod, pod.metadata.name);
      expect(await checksumAfter(25, download)).toBe(image.checksum);
    });
    expect(await glance.kubectl('get', 'events')).not.toContain('FailedPreStopHook');
  });
});
