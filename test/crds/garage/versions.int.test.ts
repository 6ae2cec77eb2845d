import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { CONVERSION_PATH } from '../../../crds/conversion.js';
import { definitionOf } from '../../../crds/definition.js';
import { BUCKET, CLUSTER, garageFamily, GROUP } from '../../../crds/garage/index.js';
import { webhookConfigurations } from '../../../crds/webhook-configurations.js';
import { startWebhookServer } from '../../../operator/webhooks/server.js';
import { newCertificate } from '../../operator/webhooks/harness.js';
import { freshNamespace, startLocalCluster } from '../../support/cluster.js';
import { eventually } from '../../support/eventually.js';
import { clusterRef, manifest, STORAGE } from './resources.js';

const OLD_CLUSTER = { ...CLUSTER, apiVersion: `${GROUP}/v1beta1` };
const OLD_BUCKET = { ...BUCKET, apiVersion: `${GROUP}/v1alpha1` };

let cluster, server, kube;

// A CRD has one address for conversion, so this needs a cluster of its own.
beforeAll(async () => {
  const pair = newCertificate();
  const families = [garageFamily];
  const lookup = { get: async () => undefined, list: async () => [] };
  server = await startWebhookServer({
    families,
    lookup,
    host: '127.0.0.1',
    port: 0,
    certificate: () => pair,
    log: pino({ level: 'error' }),
  });
  const clientConfig = { url: `https://127.0.0.1:${server.port}`, caBundle: btoa(pair.cert) };
  const crds = garageFamily.serves.map(definitionOf).filter(({ spec }) => spec.conversion);
  for (const { spec } of crds)
    spec.conversion.webhook.clientConfig = {
      ...clientConfig,
      url: clientConfig.url + CONVERSION_PATH,
    };
  cluster = await startLocalCluster({ crds });
  for (const each of webhookConfigurations({ families, clientConfig }))
    await cluster.client.create(each);
  kube = await freshNamespace(cluster);
}, 300_000);

afterAll(async () => {
  await cluster?.stop();
  await server?.close();
});

test('an old manifest is stored in the new shape, scales, and meets the same rules', async () => {
  await kube.apply(
    manifest(OLD_CLUSTER, { replicas: 3, nodeSelector: { disk: 'ssd' }, storage: STORAGE }),
  );
  await kube.patch(OLD_CLUSTER, 'garage/scale', { spec: { replicas: 4 } });
  expect((await kube.get(CLUSTER, 'garage')).spec.storage).toMatchObject({
    replicas: 4,
    nodeSelector: { disk: 'ssd' },
    ...STORAGE,
  });
  const shrink = () =>
    kube.patch(
      OLD_CLUSTER,
      'garage',
      { spec: { storage: { data: { size: '1Gi' } } } },
      { dryRun: 'All' },
    );
  await eventually(() => expect(shrink()).rejects.toThrow(/spec.storage.data.size.*can only grow/));
});

test('an edit through an old version loses nothing that it cannot show', async () => {
  await kube.create(manifest(CLUSTER, { storage: STORAGE, gateway: { replicas: 1 } }, 'unified'));
  const before = await kube.get(CLUSTER, 'unified');
  await kube.patch(OLD_CLUSTER, 'unified', { spec: { zone: 'b' } });
  expect((await kube.get(CLUSTER, 'unified')).spec).toEqual({ ...before.spec, zone: 'b' });

  const keyPermissions = [{ keyRef: { name: 'reader', namespace: 'other' }, read: true }];
  const { spec } = await kube.create(
    manifest(BUCKET, { clusterRef, deletionPolicy: 'Retain', keyPermissions }),
  );
  const old = await kube.patch(OLD_BUCKET, 'garage', { spec: { globalAlias: 'new' } });
  expect(old.spec.keyPermissions[0].keyRef).toBe('other/reader');
  expect((await kube.get(BUCKET, 'garage')).spec).toEqual({ ...spec, globalAlias: 'new' });
});
