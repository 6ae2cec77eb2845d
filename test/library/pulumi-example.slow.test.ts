import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { inCheckout } from '../../tools/checkout.js';
import { MANAGED } from '../constructs/glance/render.js';
import { manifestsOf, merge } from '../golden/cases.js';
import { freshNamespace, sharedCluster, steerPods } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { applyMariaDb } from '../support/mariadb.js';
import { describeWithShared } from '../support/shared.js';

const folder = mkdtempSync(join(tmpdir(), 'pulumi-example-'));
afterAll(() => rmSync(folder, { recursive: true }));

const namespace = `test-${randomBytes(4).toString('hex')}`;
const SECRETS = ['databasePassword', 'servicePassword', 's3AccessKey', 's3SecretKey'];

async function runProgram(program, stackFolder, operation, config) {
  const runner = inCheckout('test/library/run-program.js');
  const args = [runner, inCheckout(program), stackFolder, operation, JSON.stringify(config)];
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
}

function pulumi(operation, region = 'RegionOne') {
  return runProgram('dist/examples/pulumi/index.js', folder, operation, {
    namespace: { value: namespace },
    region: { value: region },
    ...Object.fromEntries(SECRETS.map((key) => [key, { value: `hunter2-${key}`, secret: true }])),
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
