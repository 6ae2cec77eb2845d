// Follows one installation from `up` to `destroy`, on a cluster of its own. Pods are simulated
// here, so the operator runs as a process, with the Deployment's arguments and its service account.
import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { glanceKind } from '../../../crds/glance/index.js';
import { kinds } from '../../../crds/kinds.js';
import { CERTIFICATE_SECRET } from '../../../operator/webhooks/cert-rotator.js';
import { CRD } from '../../../tools/cluster/manifests.js';
import { run } from '../../../tools/setup/step.js';
import { manifestsOf } from '../../golden/cases.js';
import { recordRequests } from '../../support/audit.js';
import { bootstrapStack } from '../../support/bootstrap.js';
import { newAccount, startLocalCluster } from '../../support/cluster.js';
import { eventually } from '../../support/eventually.js';
import { CLI, startOperator } from '../../support/operator.js';
import { untilGone, untilReason } from '../../support/resources.js';

jest.setTimeout(600_000);

const NAME = 'glance-operator';
const image = 'registry.example.com/glance-operator:1';
const HOOKS = ['Mutating', 'Validating'].map((verb) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: `${verb}WebhookConfiguration`,
}));
const { glance, backends, secrets } = manifestsOf('images');
const operators = [];
let cluster, stack, home, kube, requests, account;

const bundles = async () =>
  (await Promise.all(HOOKS.map((kind) => home.get(kind, NAME))))
    .flatMap(({ webhooks }) => webhooks)
    .map(({ clientConfig }) => clientConfig.caBundle);

async function callWebhooksOf({ ports }) {
  for (const kind of HOOKS) {
    const { webhooks } = await home.get(kind, NAME);
    for (const { clientConfig } of webhooks) {
      const path = clientConfig.service?.path ?? new URL(clientConfig.url).pathname;
      Object.assign(clientConfig, {
        service: undefined,
        url: `https://127.0.0.1:${ports.webhooks}${path}`,
      });
    }
    await home.patch(kind, NAME, { webhooks });
  }
}

function untilBadGlanceIsRefused() {
  const bad = { ...glance, spec: { ...glance.spec, extraConfig: { DEFAULT: { wrokers: '2' } } } };
  return eventually(() =>
    expect(kube.create(bad, { dryRun: 'All' })).rejects.toThrow(/denied the request.*wrokers/),
  );
}

beforeAll(async () => {
  cluster = await startLocalCluster();
  stack = await bootstrapStack(cluster.kubeconfig);
  [home, kube] = [cluster.client.in('glance-operator-system'), cluster.client.in('openstack')];
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  for (const { namespace: name } of [home, kube]) {
    await home.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  }
});

afterAll(async () => {
  await Promise.all(operators.map((operator) => operator.stop()));
  await cluster?.stop();
  stack?.remove();
});

test('a bad config is refused with each of its errors', async () => {
  await expect(stack.up('--config=replicas=none')).rejects.toThrow(
    /image: is required\s+replicas: must be a whole number/,
  );
});

test('up installs the CRDs and two pods that pass Pod Security', async () => {
  const env = [{ name: 'TEXT', value: '${not} $$expanded' }];
  await stack.up(
    `--config=image=${image}`,
    '--config=replicas=2',
    `--config=env=${JSON.stringify(env)}`,
  );
  const { spec, status } = await home.get(kinds.Deployment, NAME);
  expect(status.readyReplicas).toBe(2);
  expect(spec.template.spec.containers[0].env).toEqual(env);
  expect(await home.list(CRD)).toHaveLength(2);
});

test('two replicas that start together agree on one certificate', async () => {
  account = await newAccount(home, { name: NAME, clusterRole: null, cluster });
  requests = recordRequests(cluster);
  const [, ...args] = (await home.get(kinds.Deployment, NAME)).spec.template.spec.containers[0]
    .args;
  const flags = [...args, '--enable-webhooks', '--webhook-bind-address=127.0.0.1:0'];
  const start = () => startOperator({ kubeconfig: account.kubeconfig, flags, until: 'starting' });
  operators.push(...(await Promise.all([start(), start()])));
  expect(operators.flatMap((each) => each.logged('issued a webhook certificate'))).toHaveLength(1);
  expect([...new Set(await bundles())]).toEqual([expect.any(String)]);
});

test('a second up changes nothing, and kubectl would leave the CA alone too', async () => {
  const before = await bundles();
  await stack.up('--expect-no-changes');
  const printed = await run(process.execPath, [CLI, 'manifests', `--image=${image}`]);
  for (const document of parseAllDocuments(printed)) await home.apply(document.toJSON());
  expect(await bundles()).toEqual(before);
});

test('each replica answers webhooks, and a lost certificate is made again', async () => {
  await callWebhooksOf(operators[0]);
  await untilBadGlanceIsRefused();
  const before = await bundles();
  await home.delete(kinds.Secret, CERTIFICATE_SECRET);
  await callWebhooksOf(operators[1]);
  await eventually(async () => expect(await bundles()).not.toEqual(before));
  await untilBadGlanceIsRefused();
});

test("the operator's rights suffice for a Glance from its creation to its deletion", async () => {
  for (const object of [...secrets, ...backends, glance])
    await eventually(() => kube.apply(object));
  await untilReason(kube, glanceKind, 'images', 'DeploymentReady', 'DeploymentReady');
  await kube.delete(glanceKind, 'images');
  await untilGone(kube, glanceKind, 'images');

  // Only an operator outside a pod makes its namespace, and checks health through the proxy.
  const refused = (await requests.all({ user: account.user, code: 403 })).filter(
    ({ resource, subresource }) => resource !== 'namespaces' && subresource !== 'proxy',
  );
  expect(refused).toEqual([]);
});

/** The files of the stack, its state and history included, that hold `text` as it is or in base64. */
function filesHolding(text: string): string {
  const patterns = [text, Buffer.from(text).toString('base64')].flatMap((each) => ['-e', each]);
  return spawnSync('grep', ['-rlF', ...patterns, stack.folder], { encoding: 'utf8' }).stdout;
}

test('a secret env reaches the pods through a Secret, and is stored nowhere in clear', async () => {
  await Promise.all(operators.splice(0).map((operator) => operator.stop()));
  const template = async () => (await home.get(kinds.Deployment, NAME)).spec.template;
  async function upWith(value: string) {
    const printed = await stack.up('--diff');
    const { valueFrom } = (await template()).spec.containers[0].env[0];
    const { data } = await home.get(kinds.Secret, valueFrom.secretKeyRef.name);
    expect(Buffer.from(data[valueFrom.secretKeyRef.key], 'base64').toString()).toBe(value);
    expect(printed + JSON.stringify(await home.get(kinds.Deployment, NAME))).not.toContain(value);
    expect(filesHolding(value)).toBe('');
  }
  expect(filesHolding('$$expanded')).toContain('pulumi.out');

  await stack.pulumi(
    'config',
    'set',
    '--secret',
    'env',
    '[{name: TOKEN, value: "first,${s3cret}"}]',
  );
  await upWith('first,${s3cret}');
  await stack.up('--expect-no-changes');

  const before = await template();
  await stack.pulumi('config', 'rm', 'env');
  await stack.pulumi('config', 'set', '--plaintext', '--path', 'env[0].name', 'TOKEN');
  await stack.pulumi('config', 'set', '--secret', '--path', 'env[0].value', 'second-s3cret');
  await upWith('second-s3cret');
  expect(await template()).not.toEqual(before);
});

test('another setting that is marked secret is refused, since it would be stored in clear', async () => {
  await stack.pulumi('config', 'set', '--secret', 'podAnnotations', '{token: third-s3cret}');
  await expect(stack.up()).rejects.toThrow(/podAnnotations: cannot be kept secret/);
  expect(filesHolding('third-s3cret')).toBe('');
  await stack.pulumi('config', 'rm', 'podAnnotations');
});

test('destroy keeps the namespace, the CRDs and their resources, and up works again', async () => {
  await stack.destroy();
  expect(await home.find(kinds.Secret, `${NAME}-env`)).toBeUndefined();
  expect(await home.find(kinds.Deployment, NAME)).toBeUndefined();
  expect(await home.find(HOOKS[1], NAME)).toBeUndefined();
  expect((await home.get(kinds.Namespace, home.namespace)).status.phase).toBe('Active');
  expect(await kube.list(backends[0])).toHaveLength(1);

  await stack.up();
  const readyReplicas = async () => (await home.get(kinds.Deployment, NAME)).status.readyReplicas;
  // Kubernetes may count a pod too many for a moment, when a Deployment returns right after its deletion.
  expect(await readyReplicas()).toBeGreaterThanOrEqual(2);
  await eventually(async () => expect(await readyReplicas()).toBe(2));
});

test('kubectl deletes the operator alone, and installs it again', async () => {
  await stack.destroy();
  const manifests = (...flags) => run(process.execPath, [CLI, 'manifests', ...flags]);
  function kubectl(input: string, ...args: string[]) {
    const env = { ...process.env, KUBECONFIG: cluster.kubeconfig };
    const { status, stderr } = spawnSync('kubectl', [...args, '-f', '-'], { input, env });
    expect({ status, stderr: status ? String(stderr) : '' }).toEqual({ status: 0, stderr: '' });
  }
  const operator = await manifests(`--image=${image}`);
  kubectl(operator, 'apply', '--server-side');
  kubectl(operator, 'delete', '--wait=false');

  expect(await home.find(kinds.Deployment, NAME)).toBeUndefined();
  expect((await home.get(kinds.Namespace, home.namespace)).status.phase).toBe('Active');
  expect((await home.list(CRD)).filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(
    2,
  );
  expect(await kube.list(backends[0])).toHaveLength(1);

  const flags = ['--namespace=fresh', '--kinds=glance,site'];
  kubectl(await manifests('--crds', ...flags), 'apply', '--server-side');
  kubectl(await manifests(`--image=${image}`, ...flags), 'apply', '--server-side');
  expect(await home.list(CRD)).toHaveLength(3);
  expect(await cluster.client.in('fresh').find(kinds.Deployment, NAME)).toBeDefined();
});
