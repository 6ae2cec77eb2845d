// Runs a Glance against the CRDs of the oldest releases that docs/install.md names. They come from each
// project's Go module. Neither project's controller runs, so the test writes the status that it would.
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { kinds } from '../../../../crds/kinds.js';
import { isEstablished } from '../../../../tools/cluster/local-cluster.js';
import { go } from '../../../../tools/setup/go.js';
import { run } from '../../../../tools/setup/step.js';
import { useTools } from '../../../../tools/setup/tool.js';
import { freshNamespace, ownCrds, startLocalCluster } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import { edit, submit, until, untilReady } from '../../../support/glance.js';
import { startOperator } from '../../../support/operator.js';

const gateway = { hostname: 'images.example.test', parentRef: { name: 'edge' } };
let cluster, kube, operator;

async function crdsOf(module: string, paths: string[]) {
  const download = await run('go', ['mod', 'download', '-json', module], { cwd: tmpdir() });
  return paths.map((path) => parse(readFileSync(join(JSON.parse(download).Dir, path), 'utf8')));
}

const httpRoutesOf = (version: string) =>
  crdsOf(`sigs.k8s.io/gateway-api@v${version}`, [
    'config/crd/standard/gateway.networking.k8s.io_httproutes.yaml',
  ]);

beforeAll(async () => {
  await useTools(go);
  const externalSecrets = await crdsOf(
    'github.com/external-secrets/external-secrets@v0.16.1',
    ['secretstores', 'clustersecretstores', 'externalsecrets'].map(
      (plural) => `config/crds/bases/external-secrets.io_${plural}.yaml`,
    ),
  );
  // Its chart fills in the address of the conversion webhook, which nothing here would answer.
  for (const { spec } of externalSecrets) delete spec.conversion;
  const crds = [...ownCrds(), ...externalSecrets, ...(await httpRoutesOf('1.0.0'))];
  cluster = await startLocalCluster({ crds });
  kube = await freshNamespace(cluster);
  operator = await startOperator({ kubeconfig: cluster.kubeconfig, namespace: kube.namespace });
});

afterAll(async () => {
  await operator?.stop();
  await cluster?.stop();
});

test('External Secrets 0.16.1: a Glance waits for its store', async () => {
  const { apiVersion, kind } = kinds.SecretStore;
  const spec = { provider: { fake: { data: [] } } };
  await kube.apply({ apiVersion, kind, metadata: { name: 'vault' }, spec });
  await submit(kube, 'glance', { secretStoreRef: { kind, name: 'vault' } });
  await until(kube, 'SecretsReady', 'SecretStoreNotReady', /is not ready/);
  const conditions = [{ type: 'Ready', status: 'True' }];
  await kube.patch(kinds.SecretStore, 'vault/status', { status: { conditions } });
  await untilReady(kube);
});

test('Gateway API 1.0: the time-out is refused by name, and a route without one is made', async () => {
  await edit(kube, { gateway });
  await until(kube, 'Reconciled', 'ChildRefused', /timeouts/);
  await edit(kube, { gateway: { requestTimeout: 'none' } });
  await until(kube, 'Reconciled', 'Applied');
  expect((await kube.get(kinds.HTTPRoute, 'glance')).spec.hostnames).toEqual([gateway.hostname]);
});

test('Gateway API 1.2: the route has its time-out', async () => {
  const [crd] = await httpRoutesOf('1.2.0');
  await cluster.client.apply(crd);
  await eventually(() => isEstablished(cluster.client, crd));
  await edit(kube, { gateway: { requestTimeout: null } });
  await eventually(async () => {
    const [rule] = (await kube.get(kinds.HTTPRoute, 'glance')).spec.rules;
    expect(rule.timeouts).toEqual({ request: '4h' });
  });
});
