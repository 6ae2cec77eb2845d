import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { inCheckout } from '../../tools/checkout.js';
import { sharedCluster, steerPods } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';

const folder = mkdtempSync(join(tmpdir(), 'pulumi-example-'));
afterAll(() => rmSync(folder, { recursive: true }));

const namespace = `test-${randomBytes(4).toString('hex')}`;
const SECRETS = ['databasePassword', 'servicePassword', 's3AccessKey', 's3SecretKey'];

async function pulumi(operation, region = 'RegionOne') {
  const config = {
    namespace: { value: namespace },
    region: { value: region },
    ...Object.fromEntries(SECRETS.map((key) => [key, { value: `hunter2-${key}`, secret: true }])),
  };
  const { stdout } = await promisify(execFile)(process.execPath, [
    inCheckout('test/library/run-program.js'),
    inCheckout('dist/examples/pulumi/index.js'),
    folder,
    operation,
    JSON.stringify(config),
  ]);
  return JSON.parse(stdout);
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
}, 300_000);
