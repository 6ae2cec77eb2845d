import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { inCheckout } from '../../tools/checkout.js';
import { freshNamespace } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';

const run = promisify(execFile);
const output = mkdtempSync(join(tmpdir(), 'cdk8s-'));
afterAll(() => rmSync(output, { recursive: true }));

/** `cdk8s synth` and `kubectl apply`, as a user would run them. */
async function deploy(kube, { env = {}, app = [] } = {}) {
  const options = { cwd: inCheckout(), env: { ...process.env, ...env, NAMESPACE: kube.namespace } };
  const cdk8s = inCheckout('node_modules/.bin/cdk8s');
  await run(cdk8s, ['synth', '--no-check-upgrade', '--output', output, ...app], options);
  await run('kubectl', ['apply', '-f', output]);
}

function rolledOut(kube, name) {
  return eventually(async () => {
    const { metadata, spec, status } = await kube.get(kinds.Deployment, name);
    const { replicas } = spec;
    expect(status).toMatchObject({
      observedGeneration: metadata.generation,
      replicas,
      updatedReplicas: replicas,
      readyReplicas: replicas,
    });
    return spec.template.spec;
  });
}

test('a whole Glance runs without the operator, and is applied again after an edit', async () => {
  const kube = await freshNamespace();
  await deploy(kube);
  await rolledOut(kube, 'glance');

  await deploy(kube, { env: { REGION: 'RegionTwo' } });
  const pod = await rolledOut(kube, 'glance');
  const { data } = await kube.get(kinds.ConfigMap, pod.volumes[0].configMap.name);
  expect(data['glance-api.conf']).toContain('region_name = RegionTwo');
  await eventually(async () => {
    expect((await kube.list(kinds.Job)).map(({ status }) => status.succeeded)).toEqual([
      1, 1, 1, 1,
    ]);
  });
});

test('a cache and a purge are added to an API as single constructs', async () => {
  const kube = await freshNamespace();
  const keys = {
    'edge-db': 'url',
    'edge-service-user': 'password',
    'edge-backends': 'backends.conf',
  };
  for (const [name, key] of Object.entries(keys)) {
    await kube.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name },
      stringData: { [key]: 'x' },
    });
  }
  await deploy(kube, { app: ['--app', 'node dist/examples/pieces/main.js'] });

  const pod = await rolledOut(kube, 'edge');
  expect(pod.containers.map(({ name }) => name)).toEqual(['glance-api', 'cache-maintenance']);
  expect(pod.volumes).toContainEqual({ name: 'image-cache', emptyDir: { sizeLimit: '50Gi' } });
  expect((await kube.get(kinds.CronJob, 'edge-db-purge')).spec.schedule).toBe('@hourly');
});

test("features and a purge are added to a Deployment of the user's own", async () => {
  const kube = await freshNamespace();
  await kube.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'glance-etc' } });
  await deploy(kube, { app: ['--app', 'node dist/examples/pieces/own-workload.js'] });

  const pod = await rolledOut(kube, 'glance');
  expect(pod.containers.map(({ name }) => name)).toEqual(['main', 'cache-maintenance']);
  expect(pod.volumes).toContainEqual({ name: 'image-cache', emptyDir: { sizeLimit: '50Gi' } });
  expect((await kube.get(kinds.CronJob, 'glance-db-purge')).spec.suspend).toBe(false);
});
