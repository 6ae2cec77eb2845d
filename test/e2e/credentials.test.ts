import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { freePort, type Server } from '../../tools/cluster/process.js';
import { RELEASES } from '../../tools/images/glance.js';
import { neighbourHost, NODE_ADDRESS, NODE_FOLDER } from '../../tools/node/addresses.js';
import { listens, startDaemon } from '../../tools/node/daemon.js';
import { createAccount, s3Secret, secret } from '../../tools/node/manifests.js';
import { CA, SERVER } from '../../tools/node/neighbours/certificates.js';
import type { S3Key } from '../../tools/node/neighbours/garage.js';
import { KEYSTONE_TLS } from '../../tools/node/neighbours/keystone.js';
import { Glance } from './support/glance.js';
import type { StoredImage } from './support/images.js';
import { uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace();

const PASSWORD = `"$name \${x} $$ \\$ 100%40 @:/#?'q'"`;
const S3_KEYS = {
  first: { accessKeyId: '$first%41', secretAccessKey: `"$name$$100%40+'q'"` },
  '/': { accessKeyId: 'slash', secretAccessKey: 'with/slash' },
  '@': { accessKeyId: 'at-sign', secretAccessKey: 'with@sign' },
};

/** Glance's own limits: before 2026.2 it keeps the key in a URL, unescaped. */
const ROTATIONS: Record<string, { works: ('/' | '@')[]; fails: ('/' | '@')[] }> = {
  '2025.2': { works: [], fails: ['/'] },
  '2026.1': { works: ['/'], fails: ['@'] },
  '2026.2': { works: ['/', '@'], fails: [] },
};

/** Garage takes only hexadecimal keys, so rclone is the S3 server here. */
async function startS3(bucket: string, port: number): Promise<Server> {
  const folder = join(NODE_FOLDER, `rclone-${bucket}`);
  mkdirSync(join(folder, bucket), { recursive: true });
  const server = startDaemon('rclone', [
    ...['rclone', 'serve', 's3', folder, `--addr=${NODE_ADDRESS}:${port}`, '--config='],
    ...[`--cert=${SERVER.cert}`, `--key=${SERVER.key}`],
    ...Object.values(S3_KEYS).map((key) => `--auth-key=${key.accessKeyId},${key.secretAccessKey}`),
  ]);
  await server.until(() => listens(port));
  return server;
}

describe.each(RELEASES)('%s, with $, %%, @ and quotes in its credentials', (release) => {
  let s3: Server;
  let glance: Glance;
  let image: StoredImage;

  beforeAll(async () => {
    const [name, port] = [uniqueName(), await freePort()];
    const passwords = { databasePassword: PASSWORD, servicePassword: PASSWORD };
    s3 = await startS3(name, port);
    await kube.apply(secret('private-ca', { 'ca.crt': readFileSync(CA.cert, 'utf8') }));
    glance = await Glance.install(kube, {
      release,
      account: { ...(await createAccount({ name, ...passwords })), s3Key: S3_KEYS.first },
      backend: { s3: { host: `https://${neighbourHost('rclone')}:${port}` } },
      spec: {
        keystoneEndpoint: KEYSTONE_TLS.url,
        region: KEYSTONE_TLS.region,
        caBundleSecretRef: { name: 'private-ca' },
        // rclone is one of the servers that refuse the checksums of 2025.2's boto3.
        deployment: { env: [{ name: 'AWS_REQUEST_CHECKSUM_CALCULATION', value: 'when_required' }] },
      },
    });
  });
  afterAll(() => Promise.all([s3.stop(), glance.remove()]));

  test('serves images, with Keystone and S3 behind a private CA', async () => {
    image = await glance.images.store();
    await glance.images.expectIntact(image);
  });

  const rotateTo = (key: S3Key) =>
    glance.roll(() => kube.apply(s3Secret(glance.account.name, key)));

  for (const character of ROTATIONS[release].works) {
    test(`goes on serving them with an S3 key that holds ${character}`, async () => {
      await rotateTo(S3_KEYS[character]);
      await glance.images.expectIntact(image);
      expect(await glance.warnings()).toBe('');
    });
  }

  for (const character of ROTATIONS[release].fails) {
    test(`fails with an S3 key that holds ${character}, as the operator warns`, async () => {
      await rotateTo(S3_KEYS[character]);
      // Eventlet answers with no data, and uWSGI not at all.
      await expect(glance.images.download(image.id)).rejects.toThrow(/checksum mismatch|aborted/);
      expect(await glance.warnings()).toMatch(/secret-access-key .* cannot read images/);
    });
  }
});
