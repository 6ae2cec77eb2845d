import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { glanceKind } from '../../crds/glance/index.js';
import { kinds } from '../../crds/kinds.js';
import { CRD } from '../../tools/cluster/manifests.js';
import { manifestsOf, merge } from '../golden/cases.js';
import { startLocalCluster } from '../support/cluster.js';
import { useOperator } from '../support/operator.js';
import { conditionIn } from '../support/resources.js';
import { runProgram } from './pulumi.js';

jest.setTimeout(600_000);

const folder = mkdtempSync(join(tmpdir(), 'pulumi-operator-'));
afterAll(() => rmSync(folder, { recursive: true }));

function stackOf(env = {}) {
  const stack = mkdtempSync(join(folder, 'stack-'));
  return (operation, objects) => {
    const config = Object.entries(objects).map(([key, value]) => [
      key,
      { value: JSON.stringify(value) },
    ]);
    const program = 'test/library/operator-program.js';
    return runProgram(program, stack, operation, Object.fromEntries(config), env);
  };
}

// The webhooks that this installs would refuse every Glance of the other tests.
describe('on a cluster of its own', () => {
  const operator = { image: 'registry.example.com/glance-operator:1', namespace: 'operators' };
  let cluster;
  beforeAll(async () => void (cluster = await startLocalCluster()));
  afterAll(() => cluster?.stop());

  test('GlanceOperator installs the operator, and leaves the CRDs when destroyed', async () => {
    const run = stackOf({ KUBECONFIG: cluster.kubeconfig });
    const home = cluster.client.in('operators');
    expect((await run('up', { operator })).outputs.namespace.value).toBe('operators');
    expect((await home.get(kinds.Deployment, 'glance-operator')).status.readyReplicas).toBe(2);

    await run('destroy', { operator });
    expect(await home.find(kinds.Deployment, 'glance-operator')).toBeUndefined();
    const kept = [...(await home.list(CRD)), await home.get(kinds.Namespace, 'operators')];
    expect(kept.map(({ metadata }) => metadata.deletionTimestamp ?? metadata.name)).toEqual([
      'glancebackends.glance.openstack.c5c3.io',
      'glances.glance.openstack.c5c3.io',
      'operators',
    ]);
  });

  test('it refuses to write a secret into the Deployment', async () => {
    const run = stackOf({ KUBECONFIG: cluster.kubeconfig });
    await expect(run('preview', { operator, secretEnv: 'x' })).rejects.toThrow(
      'env: holds a secret',
    );
  });
});

describe('with a running operator', () => {
  const fixture = useOperator();
  const manifests = manifestsOf('images');
  const here = ({ metadata, spec }) => ({
    metadata: { ...metadata, namespace: fixture.kube.namespace },
    spec,
  });

  test('an invalid resource fails the preview, with its field', async () => {
    const glance = merge(here(manifests.glance), { spec: { staging: { sizeLimit: '100m' } } });
    await expect(stackOf()('preview', { glance })).rejects.toThrow(
      'spec.staging.sizeLimit: must be at least 1Mi',
    );
  });

  test('KubeGlance waits until the Glance is Ready, and has its status', async () => {
    const { kube } = fixture;
    for (const secret of manifests.secrets)
      await kube.apply(merge(secret, { metadata: { namespace: kube.namespace } }));
    const glance = { ...here(manifests.glance), waitForReady: true };
    const resources = { glance, backend: here(manifests.backends[0]) };
    const run = stackOf();

    const { outputs } = await run('up', resources);
    const live = await kube.get(glanceKind, 'images');
    expect(conditionIn(live, 'Ready').status).toBe('True');
    expect(outputs.endpoint.value).toBe(`http://images.${kube.namespace}.svc.cluster.local:9292/`);

    glance.spec = { ...glance.spec, region: 'RegionTwo' };
    await run('up', resources);
    expect(conditionIn(await kube.get(glanceKind, 'images'), 'Ready')).toMatchObject({
      status: 'True',
      observedGeneration: live.metadata.generation + 1,
    });

    await run('destroy', resources);
    expect(await kube.find(glanceKind, 'images')).toBeUndefined();
  });
});
