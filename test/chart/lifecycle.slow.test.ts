// Follows one release from `helm install` to `helm uninstall`, on a cluster of its own. Pods are
// simulated here; test/e2e/getting-started.test.ts runs them.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { DEFAULT_NAMESPACE, OPERATOR } from '../../constructs/install/names.js';
import { clusterKind, kinds } from '../../crds/kinds.js';
import { FAMILIES } from '../../tools/chart/variants.js';
import { CRD } from '../../tools/cluster/manifests.js';
import { run } from '../../tools/setup/step.js';
import { startLocalCluster } from '../support/cluster.js';
import { secretOf } from '../support/glance.js';
import { chart, helm, image } from './helm.js';

const GLANCES = 'glances.glance.openstack.c5c3.io';
const CLUSTERS = 'garageclusters.garage.rajsingh.info';
const HOOKS = clusterKind(
  'admissionregistration.k8s.io/v1',
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
);
const older = mkdtempSync(join(tmpdir(), 'chart-'));
let cluster, home;

const onCluster = (args, values = {}) =>
  helm([...args, `--kubeconfig=${cluster.kubeconfig}`], values);
const install = (from, values, ...flags) =>
  onCluster(['upgrade', '--install', OPERATOR, from, '--values=-', ...flags], { image, ...values });
const glanceFields = async () =>
  Object.keys(
    (await home.get(CRD, GLANCES)).spec.versions[0].schema.openAPIV3Schema.properties.spec
      .properties,
  );

beforeAll(async () => {
  cluster = await startLocalCluster();
  home = cluster.client.in(DEFAULT_NAMESPACE);
  cpSync(chart, older, { recursive: true });
  const crd = join(older, `templates/crds/${GLANCES}.yaml`);
  writeFileSync(crd, readFileSync(crd, 'utf8').replace(/^( {16})region:$/m, '$1formerRegion:'));
});

afterAll(async () => {
  await cluster?.stop();
  rmSync(older, { recursive: true });
});

test('an install makes the namespace, the CRDs and two ready pods', async () => {
  install(older, { kinds: FAMILIES }, '--wait');
  expect((await home.get(kinds.Deployment, OPERATOR)).status.readyReplicas).toBe(2);
  expect(await glanceFields()).toContain('formerRegion');
});

test('with every family, the release leaves a quarter of its Secret free', async () => {
  const { data } = await home.in('default').get(kinds.Secret, `sh.helm.release.v1.${OPERATOR}.v1`);
  expect(Buffer.from(data.release, 'base64').length).toBeLessThan(0.75 * 2 ** 20);
});

test("an upgrade updates the CRDs, and leaves the operator's CA alone", async () => {
  const clientConfig = { caBundle: Buffer.from('a stand-in for a certificate').toString('base64') };
  const { webhooks } = await home.get(HOOKS, OPERATOR);
  for (const webhook of webhooks) Object.assign(webhook.clientConfig, clientConfig);
  await home.patch(HOOKS, OPERATOR, { webhooks });

  install(chart, { kinds: FAMILIES, logLevel: 'debug' });
  expect(await glanceFields()).toContain('region');
  expect(await glanceFields()).not.toContain('formerRegion');
  expect((await home.get(HOOKS, OPERATOR)).webhooks).toEqual(webhooks);
});

test('a family that is no longer served keeps its CRDs', async () => {
  install(chart, { kinds: ['glance'] });
  expect((await home.get(CRD, CLUSTERS)).metadata.deletionTimestamp).toBeUndefined();
});

test('a second operator shares the CRDs, in a namespace that Helm makes for it', async () => {
  const values = { crds: false, watchNamespace: 'team' };
  install(chart, values, '--namespace=team', '--create-namespace');
  expect(await home.in('team').find(kinds.Deployment, OPERATOR)).toBeDefined();
  onCluster(['uninstall', OPERATOR, '--namespace=team']);
});

test('uninstalling keeps the CRDs and the state, and a later install takes them on', async () => {
  await home.create(secretOf('stack-of-a-glance', { state: 'kept' }));
  const kept = async () =>
    [
      await home.get(CRD, GLANCES),
      await home.get(kinds.Namespace, DEFAULT_NAMESPACE),
      await home.get(kinds.Secret, 'stack-of-a-glance'),
    ].map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);
  const before = await kept();

  onCluster(['uninstall', OPERATOR, '--wait']);
  expect(await home.find(kinds.Deployment, OPERATOR)).toBeUndefined();
  expect(await home.find(HOOKS, OPERATOR)).toBeUndefined();
  expect(await kept()).toEqual(before);

  install(chart, {});
  expect(await home.find(kinds.Deployment, OPERATOR)).toBeDefined();
  expect(await kept()).toEqual(before);
});

test("a namespace that someone else has made is used, and does not become the release's", async () => {
  await home.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'prepared' } });
  install(chart, { namespace: 'prepared' });
  expect(await home.in('prepared').find(kinds.Deployment, OPERATOR)).toBeDefined();
  expect((await home.get(kinds.Namespace, 'prepared')).metadata.annotations).toBeUndefined();
});

test('it takes over an installation that kubectl made', async () => {
  onCluster(['uninstall', OPERATOR, '--wait']);
  const apply = `glance-operator manifests --image ${image} | kubectl apply --server-side -f -`;
  await run('sh', ['-c', apply], { env: { KUBECONFIG: cluster.kubeconfig } });
  const { metadata } = await home.get(kinds.Deployment, OPERATOR);

  const force = helm(['version', '--short']).startsWith('v3') ? [] : ['--force-conflicts'];
  install(chart, { replicas: 1 }, '--take-ownership', ...force);
  expect(await home.get(kinds.Deployment, OPERATOR)).toMatchObject({
    metadata: { uid: metadata.uid },
    spec: { replicas: 1 },
  });
});
