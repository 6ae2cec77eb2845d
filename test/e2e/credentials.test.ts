import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, test } from '@jest/globals';
import { freePort, type Server } from '../../tools/cluster/process.js';
import { RELEASES } from '../../tools/images/glance.js';
import { neighbourHost, NODE_ADDRESS, NODE_FOLDER } from '../../tools/node/addresses.js';
import { listens, startDaemon } from '../../tools/node/daemon.js';
import { createAccount, secret } from '../../tools/node/manifests.js';
import { CA, SERVER } from '../../tools/node/neighbours/certificates.js';
import { KEYSTONE_TLS } from '../../tools/node/neighbours/keystone.js';
import { Glance } from './support/glance.js';
import { uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace();

const PASSWORD = String.raw`"$name ${'$'}{x} $$ \$ 100%40 @:/#?'q'"`;
const S3_KEY = { accessKeyId: '$key%41', secretAccessKey: `"$name$$100%40@'q'/+"` };

/** Garage takes only hexadecimal keys, so rclone is the S3 server here. */
async function startS3(bucket: string, port: number): Promise<Server> {
  const folder = join(NODE_FOLDER, `rclone-${bucket}`);
  mkdirSync(join(folder, bucket), { recursive: true });
  const server = startDaemon('rclone', [
    ...['rclone', 'serve', 's3', folder, `--addr=${NODE_ADDRESS}:${port}`, '--config='],
    ...[`--cert=${SERVER.cert}`, `--key=${SERVER.key}`],
    `--auth-key=${S3_KEY.accessKeyId},${S3_KEY.secretAccessKey}`,
  ]);
  await server.until(() => listens(port));
  return server;
}

describe.each(RELEASES)('%s, with $, %%, @ and quotes in its credentials', (release) => {
  let s3: Server;
  let glance: Glance;

  beforeAll(async () => {
    const [name, port] = [uniqueName(), await freePort()];
    const passwords = { databasePassword: PASSWORD, servicePassword: PASSWORD };
    s3 = await startS3(name, port);
    await kube.apply(secret('private-ca', { 'ca.crt': readFileSync(CA.cert, 'utf8') }));
    glance = await Glance.install(kube, {
      release,
      account: { ...(await createAccount({ name, ...passwords })), s3Key: S3_KEY },
      backend: { s3: { host: `https://${neighbourHost('rclone')}:${port}` } },
      spec: {
        keystoneEndpoint: KEYSTONE_TLS.url,
        region: KEYSTONE_TLS.region,
        caBundleSecretRef: { name: 'private-ca' },
      },
    });
  });
  afterAll(() => Promise.all([s3.stop(), glance.remove()]));

  test('serves images, with Keystone and S3 behind a private CA', async () => {
    await glance.images.expectIntact(await glance.images.store());
  });
});
