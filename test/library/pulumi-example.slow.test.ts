import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { MANAGED } from '../constructs/glance/render.js';
import { decoded, manifestsOf, merge } from '../golden/cases.js';
import { recordRequests } from '../support/audit.js';
import { freshNamespace, sharedCluster, steerPods } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { applyMariaDb } from '../support/mariadb.js';
import { describeWithShared } from '../support/shared.js';
import { runProgram } from './pulumi.js';

const folder = mkdtempSync(join(tmpdir(), 'pulumi-example-'));
afterAll(() => rmSync(folder, { recursive: true }));

const namespace = `test-${randomBytes(4).toString('hex')}`;
const SECRETS = ['databasePassword', 'servicePassword', 's3AccessKey', 's3SecretKey'];

function pulumi(operation, region = 'RegionOne', more = {}) {
  return runProgram('dist/examples/pulumi/index.js', folder, operation, {
    namespace: { value: namespace },
    region: { value: region },
    ...Object.fromEntries(SECRETS.map((key) => [key, { value: `hunter2-${key}`, secret: true }])),
    ...more,
  });
}

test('the component takes Outputs, keeps secrets, and rolls only after db-sync', async () => {
  const kube = sharedCluster().client.in(namespace);
  const mounted = async () =>
    (await kube.get(kinds.Deployment, 'glance')).spec.template.spec.volumes[0].configMap.name;

  expect((await pulumi('preview')).changes.create).toBeGreaterThan(2);
  expect((await pulumi('up')).outputs).toEqual({
    endpoint: { value: `http://glance.${namespace}.svc.cluster.local:9292/`, secret: false },
  });
  expect((await kube.get(kinds.Deployment, 'glance')).status.readyReplicas).toBe(2);

  const state = readFileSync(join(folder, '.pulumi/stacks/example/test.json'), 'utf8');
  expect(state).not.toContain('hunter2');
  for (const { data } of await kube.list(kinds.Secret)) {
    for (const value of Object.values(data)) expect(state).not.toContain(value);
  }

  const before = await mounted();
  await steerPods(kube, { behaviour: 'hold', job: 'db-sync' });
  const edit = pulumi('up', 'RegionTwo');
  const held = eventually(async () => {
    const pods = await kube.list(kinds.Pod, 'app.kubernetes.io/component=db-sync');
    return pods.some(({ status }) => status.phase === 'Running');
  });
  await Promise.race([held, edit]);
  const whileHeld = await mounted();
  await steerPods(kube);
  await edit;
  expect(whileHeld).toBe(before);
  expect(await mounted()).not.toBe(before);
}, 600_000);

/** Runs an update that changes the database's password, and expects every Secret to outlast it. */
async function expectRotationInPlace(kube, name, update) {
  const uids = async () => (await kube.list(kinds.Secret)).map(({ metadata }) => metadata.uid);
  const template = async () => (await kube.get(kinds.Deployment, name)).spec.template;
  const before = { uids: await uids(), template: await template() };
  const requests = recordRequests();
  await update();
  expect(await requests.writes({ verb: 'delete', resource: 'secrets' })).toEqual([]);
  expect(await uids()).toEqual(before.uids);
  const { connection } = decoded(await kube.get(kinds.Secret, `${name}-db-connection`));
  expect(connection).toContain(':rotated@');
  expect(await template()).not.toEqual(before.template);
}

test('with the default provider, a changed password deletes no Secret', async () => {
  const databasePassword = { value: 'rotated', secret: true };
  await expectRotationInPlace(sharedCluster().client.in(namespace), 'glance', () =>
    pulumi('up', 'RegionTwo', { databasePassword }),
  );
  const state = readFileSync(join(folder, '.pulumi/stacks/example/test.json'), 'utf8');
  const keys = await sharedCluster()
    .client.in(namespace)
    .get(kinds.Secret, 'glance-generated-keys');
  expect(state).not.toContain(decoded(keys)['hash-key']);
  expect(state).not.toContain('rotated');
  expect((await pulumi('preview', 'RegionTwo', { databasePassword })).changes).toEqual({
    same: expect.any(Number),
  });
}, 600_000);

test('nor with a provider that has its own kubeconfig and forbids mutable Secrets', async () => {
  const kube = await freshNamespace();
  const { glance, backends, secrets } = manifestsOf('images', { check: { enabled: false } });
  const here = (object) => merge(object, { metadata: { namespace: kube.namespace } });
  await kube.apply(here(secrets[1]));
  const values = Object.fromEntries(secrets.map((s) => [s.metadata.name, s.stringData]));
  const kubeconfig = readFileSync(sharedCluster().kubeconfig, 'utf8');
  const provider = { kubeconfig, enableSecretMutable: false, enableServerSideApply: false };
  const stack = mkdtempSync(join(folder, 'own-'));
  function run(operation, password) {
    const sources = { secrets: merge(values, { 'images-in-db': { password } }) };
    const config = {
      args: { value: JSON.stringify({ ...here(glance), backends, sources }) },
      provider: { value: JSON.stringify(provider) },
    };
    // Only the provider knows where the cluster is, so a copy that lost its settings would fail.
    const env = { KUBECONFIG: join(stack, 'absent') };
    return runProgram('test/library/managed-program.js', stack, operation, config, env);
  }

  await run('preview', 'first');
  await run('up', 'first');
  await expectRotationInPlace(kube, 'images', () => run('up', 'rotated'));
  await run('destroy', 'rotated');
  expect((await kube.list(kinds.Secret)).map(({ metadata }) => metadata.name)).toEqual([
    'images-in-user',
  ]);
}, 600_000);

describeWithShared('neighbour-crds', 'with a managed database', () => {
  test('db-sync waits until the Grant is ready', async () => {
    const kube = await freshNamespace();
    await applyMariaDb(kube, { hold: ['Grant'] });

    const { glance, backends, secrets } = manifestsOf('images', MANAGED);
    const here = (object) => merge(object, { metadata: { namespace: kube.namespace } });
    for (const secret of secrets) await kube.apply(here(secret));
    const values = Object.fromEntries(secrets.map((s) => [s.metadata.name, s.stringData]));
    const args = { ...here(glance), backends, sources: { secrets: values } };
    const up = runProgram(
      'test/library/managed-program.js',
      mkdtempSync(join(folder, 'own-')),
      'up',
      {
        args: { value: JSON.stringify(args) },
      },
    );

    await Promise.race([
      eventually(() => kube.get(kinds.Grant, 'images'), { timeout: 500_000 }),
      up,
    ]);
    const jobsWhileHeld = await kube.list(kinds.Job);
    await applyMariaDb(kube);
    await up;
    expect(jobsWhileHeld).toEqual([]);
    expect((await kube.get(kinds.Deployment, 'images')).status.readyReplicas).toBe(3);
  }, 600_000);
});
