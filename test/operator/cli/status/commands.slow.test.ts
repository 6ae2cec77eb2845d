// `status` and `exec` against a real API server. The pods are simulated and have no logs, so the
// scenario test/e2e/on-call.test.ts covers those.
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../../../crds/kinds.js';
import { newAccount, sharedCluster, steerPods } from '../../../support/cluster.js';
import { readBundle, runCommand } from '../../../support/command.js';
import { eventually } from '../../../support/eventually.js';
import * as glances from '../../../support/glance.js';
import { useOperator } from '../../../support/operator.js';

const { CREDENTIALS, GLANCE, labelsOf, until } = glances;
const fixture = useOperator();
const folder = mkdtempSync(join(tmpdir(), 'bundles-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** These are written in the open, where no Secret tells the command that they are secret. */
const LITERALS = {
  variable: 'planted-variable',
  shortVariable: 'zq7x',
  option: 'planted-option16',
  storeOption: 'planted-store-option',
  filterOption: 'planted-filter-option',
  annotation: 'planted-annotation',
  lastApplied: 'planted-last-applied',
  argument: 'planted-argument',
  file: 'planted-file',
};
const FROM_SECRET = 'planted-secret-config';

const run = (command: string, ...args: string[]) =>
  runCommand(sharedCluster().kubeconfig, [command, '-n', fixture.kube.namespace, ...args], folder);

const execJobs = () => fixture.kube.list(kinds.Job, 'app.kubernetes.io/component=exec');

beforeAll(async () => {
  const { kube } = fixture;
  const spec = {
    ...glances.release('2026.1'),
    extraConfig: { DEFAULT: { metadata_encryption_key: LITERALS.option, image_size_cap: '77777' } },
    secretConfig: { profiler: { hmac_keys: { name: 'hmac', key: 'keys' } } },
    middleware: [
      {
        name: 'mine',
        filterFactory: 'a.b:c',
        position: 'after',
        config: { pin: LITERALS.filterOption },
      },
    ],
    extraFiles: [{ path: '/etc/glance/mine', configMapKeyRef: { name: 'file', key: 'mine' } }],
    deployment: {
      replicas: 1,
      env: [
        { name: 'LONG', value: LITERALS.variable },
        { name: 'SHORT', value: LITERALS.shortVariable },
      ],
      podAnnotations: { 'example.test/login': LITERALS.annotation },
      sidecars: [{ name: 'shipper', command: ['ship', '-p', LITERALS.argument] }],
    },
  };
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': LITERALS.lastApplied };
  const backend = glances.backendOf();
  await glances.applyAll(kube, [
    ...glances.secretsOf(),
    glances.secretOf('hmac', { keys: FROM_SECRET }),
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'file' },
      data: { mine: LITERALS.file },
    },
    { ...backend, spec: { ...backend.spec, extraOptions: { pin: LITERALS.storeOption } } },
  ]);
  await steerPods(kube, { behaviour: 'hold', job: 'db-sync' });
  await kube.apply(glances.glanceOf('glance', spec, { annotations }));
  await until(kube, 'DatabaseReady', 'DBSyncInProgress');
});

test("before there is a Deployment, exec takes a Job's pod", async () => {
  await eventually(() => fixture.kube.get(kinds.Job, 'glance-db-sync'));
  const { code, stderr } = await run('exec', 'glance', '--', 'glance-manage', 'db', 'version');
  expect(stderr).toMatch(/has the image and config of Job glance-(check|db-sync)/);
  expect(code).toBe(0);
  const [{ metadata }] = await execJobs();
  await fixture.kube.delete(kinds.Job, metadata.name);
});

test('status shows a Ready Glance with its stores and children, and exits with 0', async () => {
  await steerPods(fixture.kube);
  await glances.untilReady(fixture.kube);
  const { code, stdout } = await run('status', 'glance');
  expect(stdout).toMatch(/^Glance \S+\/glance has been Ready/);
  expect(stdout).toMatch(/DatabaseReady +True +DatabaseSynced/);
  expect(stdout).toMatch(/glance-store \(default\) +S3/);
  expect(stdout).toMatch(/Deployment\/glance +\w+ +1 of 1 ready/);
  expect(stdout).not.toMatch(/Secret\/hmac|Could not read/);
  expect(code).toBe(0);
});

test('status exits with 2 for a Glance that does not exist, and names those that do', async () => {
  const { code, stderr } = await run('status', 'glanse');
  expect(stderr).toMatch(/no Glance "glanse" .* the cluster has \S+\/glance/);
  expect(code).toBe(2);
});

test("exec runs a Job once, with the API's config, and exits with the command's code", async () => {
  const { kube } = fixture;
  await steerPods(kube, { behaviour: 'fail', job: 'exec', exitCode: 3 });
  const { code } = await run('exec', 'glance', '--keep', '--', 'glance-manage', 'db', '$(A) $$');
  expect(code).toBe(3);

  const [{ metadata, spec }] = await execJobs();
  const api = (await kube.get(kinds.Deployment, 'glance')).spec.template.spec;
  const { containers, volumes } = spec.template.spec;
  expect(containers.map(({ name }) => name)).toEqual(['exec']);
  expect(containers[0].command.slice(3)).toEqual([
    expect.stringMatching(/\nexec "\$@"$/),
    'start',
    'glance-manage',
    ...[
      '--config-dir',
      '/etc/glance/glance-api.conf.d/',
      '--config-dir',
      '/etc/glance/backends.conf.d/',
    ],
    ...['db', '$$(A) $$$$'],
  ]);
  expect(containers[0].env).toEqual(expect.arrayContaining(api.containers[0].env));
  expect(volumes).toEqual(api.volumes);
  expect(spec.backoffLimit).toBe(0);

  // The operator neither sweeps this Job nor takes its failure for one of the Glance.
  await glances.edit(kube, { dbPurge: { retentionDays: 9 } });
  await glances.untilReady(kube);
  await kube.delete(kinds.Job, metadata.name);
});

test.each([
  ['imagePullFailure', '5m', 'cannot pull the image'],
  ['unschedulable', '2s', 'cannot be scheduled'],
])('exec deletes a Job that cannot start: %s', async (behaviour, timeout, cause) => {
  await steerPods(fixture.kube, { behaviour, job: 'exec' });
  const { code, stderr } = await run('exec', 'glance', `--start-timeout=${timeout}`, '--', 'true');
  expect(stderr).toMatch(new RegExp(`the command did not start: .*${cause}`));
  expect(code).toBe(1);
  expect(await execJobs()).toEqual([]);
});

const PLANTED = [...Object.values(CREDENTIALS), FROM_SECRET, ...Object.values(LITERALS)];

function leaksIn(files: Record<string, string>, planted = PLANTED): string[] {
  return Object.entries(files).flatMap(([name, text]) =>
    planted
      .filter((each) => text.includes(each) || text.includes(btoa(each)))
      .map((each) => `${name}: ${each}`),
  );
}

test('status names a fault and the log to read, and its bundle has no planted secret', async () => {
  const { kube } = fixture;
  const quoted = [...Object.values(CREDENTIALS), FROM_SECRET, LITERALS.variable, LITERALS.option];
  const message = `ValueError: saw ${quoted.join(' ')} and gave up`;
  await steerPods(kube, { behaviour: 'crashLoop', labels: labelsOf('glance', 'api'), message });
  await until(kube, 'Stalled', 'PodCrashed');
  const { metadata } = await kube.get(GLANCE, 'glance');
  await kube.create({
    ...{ apiVersion: 'v1', kind: 'Event', metadata: { name: 'planted' }, type: 'Warning' },
    involvedObject: {
      kind: 'Glance',
      name: 'glance',
      namespace: kube.namespace,
      uid: metadata.uid,
    },
    message,
  });

  const { code, stdout } = await run('status', 'glance', '--bundle');
  expect(stdout).toMatch(
    /No API pod is ready[^]*Next: Read the log.*\n {2}kubectl -n \S+ logs glance-\w+-\w+/,
  );
  expect(code).toBe(1);

  const [file] = readdirSync(folder);
  expect(statSync(join(folder, file)).mode & 0o777).toBe(0o600);
  const files = await readBundle(join(folder, file));
  expect(leaksIn(files)).toEqual([]);
  expect(files['pods.yaml']).toMatch(/saw (\*\*\* ){7}and gave up/);
  expect(files['events.yaml']).toMatch(/saw (\*\*\* ){7}and gave up/);
  expect(files['children.yaml']).toContain('image_size_cap = 77777');
  expect(files['about.yaml']).toMatch(/kubernetes: v1\./);

  const again = await run('status', 'glance', `--bundle=${file}`);
  expect(again.stderr).toContain('file already exists');
  expect(again.code).toBe(2);
  await kube.delete(kinds.Event, 'planted');
});

test("without the right to read Secrets, status goes on and the bundle leaves out pods' last words", async () => {
  const { kube } = fixture;
  const rules = [
    { apiGroups: [''], resources: ['pods', 'events', 'configmaps'], verbs: ['get', 'list'] },
    { apiGroups: ['apps', 'glance.openstack.c5c3.io'], resources: ['*'], verbs: ['get', 'list'] },
  ];
  const metadata = { name: `${kube.namespace}-on-call` };
  await kube.apply({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata,
    rules,
  });
  const { kubeconfig, client } = await newAccount(kube, { clusterRole: metadata.name });
  await eventually(() => client.get(GLANCE, 'glance'));

  const file = join(folder, 'limited.tar.gz');
  const args = ['status', 'glance', '-n', kube.namespace, `--bundle=${file}`];
  const { code, stdout, stderr } = await runCommand(kubeconfig, args);
  expect(stdout).toMatch(/Could not read secrets: .*forbidden[^]*Next: Read the log/);
  expect(stderr).toContain("the bundle lacks logs and pods' last words");
  expect(code).toBe(1);
  expect(leaksIn(await readBundle(file))).toEqual([]);
});
