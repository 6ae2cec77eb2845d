import { expect, test } from '@jest/globals';
import { kinds } from '../../../../crds/kinds.js';
import { recordRequests } from '../../../support/audit.js';
import { freshNamespace, steerPods } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import {
  childrenIn,
  edit,
  GLANCE,
  glanceOf,
  install,
  labelsOf,
  mounted,
  podsOf,
  reasonsOf,
  release,
  remove,
  until,
  untilReady,
} from '../../../support/glance.js';
import { useOperator } from '../../../support/operator.js';
import { untilGone } from '../../../support/resources.js';

const fixture = useOperator();
const hold = (job) => ({ behaviour: 'hold', job }) as const;
const statusOf = async () => (await fixture.kube.get(GLANCE, 'glance')).status;
const untilRunning = (step) =>
  eventually(async () =>
    (await podsOf(fixture.kube, 'glance', step)).some(({ status }) => status.phase === 'Running'),
  );
const imageOf = async (kind, name) =>
  (await fixture.kube.get(kind, name)).spec.template.spec.containers[0].image;

test('an upgrade runs each phase once and in order, though the operator dies in every one and the release is reverted in the last', async () => {
  const { kube } = fixture;
  await install(kube);
  const requests = recordRequests();
  const linger = { behaviour: 'linger', image: ':2025.2' } as const;

  await steerPods(kube, hold('db-'), linger);
  await edit(kube, release('2026.1'));
  await untilRunning('db-expand');
  expect(await statusOf()).toMatchObject({
    installedRelease: '2025.2',
    targetRelease: '2026.1',
    upgradePhase: 'Expanding',
  });
  await fixture.restart('SIGKILL', () =>
    steerPods(kube, hold('db-migrate'), hold('db-contract'), linger),
  );

  await untilRunning('db-migrate');
  expect(await imageOf(kinds.Job, 'glance-db-migrate')).toMatch(/:2026\.1$/);
  expect(await imageOf(kinds.Deployment, 'glance')).toMatch(/:2025\.2$/);
  await fixture.restart('SIGKILL', () => steerPods(kube, hold('db-contract'), linger));

  // The rollout is complete, but an old pod is still terminating.
  await eventually(async () =>
    expect(await imageOf(kinds.Deployment, 'glance')).toMatch(/:2026\.1$/),
  );
  await until(kube, 'DeploymentReady', 'DeploymentReady');
  await until(kube, 'DatabaseReady', 'UpgradeRollingUpdate', /old release's pods to end: [\w-]+$/);
  await fixture.operator.idle();
  expect(await kube.find(kinds.Job, 'glance-db-contract')).toBeUndefined();
  await fixture.restart('SIGKILL', () => steerPods(kube, hold('db-contract')));

  await untilRunning('db-contract');
  await edit(kube, release('2025.2'));
  await until(kube, 'DatabaseReady', 'UpgradeCannotBeAborted', /db-contract may have removed/);
  await fixture.operator.idle();
  expect(await imageOf(kinds.Deployment, 'glance')).toMatch(/:2026\.1$/);
  await edit(kube, release('2026.1'));
  await until(kube, 'DatabaseReady', 'ContractInProgress');
  await fixture.restart('SIGKILL', () => steerPods(kube));
  await untilReady(kube);
  await fixture.operator.idle();

  const { installedRelease, targetRelease, upgradePhase } = await statusOf();
  expect([installedRelease, targetRelease, upgradePhase]).toEqual(['2026.1', undefined, undefined]);
  const created = await requests.writes({ namespace: kube.namespace, resource: 'jobs', code: 201 });
  expect(created.map(({ name }) => name)).toEqual(
    ['check', 'db-expand', 'db-migrate', 'db-contract', 'db-sync'].map((step) => `glance-${step}`),
  );
  expect(await reasonsOf(kube)).toEqual([
    'DatabaseSynced',
    'UpgradeInitiated',
    'ExpandComplete',
    'MigrateComplete',
    'DeploymentRolloutComplete',
    'UpgradeCannotBeAborted',
    'UpgradeComplete',
    'DatabaseSynced',
  ]);
});

test("many config edits while an upgrade Job hangs leave the running pods' ConfigMap", async () => {
  const { kube, operator } = fixture;
  const { config } = await mounted(kube);
  await steerPods(kube, hold('db-expand'));
  await edit(kube, release('2026.2'));
  await untilRunning('db-expand');
  const jobs = Object.values(await childrenIn(kube)).filter(({ kind }) => kind === 'Job');
  const named = jobs.map(({ spec }) => spec.template.spec.volumes[0].configMap.name);

  for (const region of ['a', 'b', 'c', 'd', 'e']) {
    await edit(kube, { region });
    await until(kube, 'Reconciled', 'Applied');
  }
  await operator.idle();
  const left = Object.values(await childrenIn(kube)).filter(({ kind }) => kind === 'ConfigMap');
  const names = left.map(({ metadata }) => metadata.name);
  expect(names).toEqual(expect.arrayContaining([config, ...named]));
  expect(left.filter(({ data }) => data['glance-api.conf']?.includes('region_name'))).toHaveLength(
    4,
  );
  expect((await mounted(kube)).config).toBe(config);
});

test.each([
  ['drops our metadata', {}],
  [
    'brings stale metadata',
    {
      annotations: {
        'glance-operator/installed-release': '2025.2',
        'glance-operator/upgrade-phase': 'Contracting',
      },
    },
  ],
])('when a replace in mid-upgrade %s, status wins and it is put back', async (_name, metadata) => {
  const { kube } = fixture;
  const replacement = glanceOf('glance', { ...release('2026.2'), region: 'e' }, metadata);
  await eventually(async () => {
    const { resourceVersion } = (await kube.get(GLANCE, 'glance')).metadata;
    const body = { ...replacement, metadata: { ...replacement.metadata, resourceVersion } };
    await kube.request('PUT', await kube.pathOf(GLANCE, 'glance'), { body });
  });
  await eventually(async () =>
    expect(await kube.get(GLANCE, 'glance')).toMatchObject({
      status: { installedRelease: '2026.1', upgradePhase: 'Expanding' },
      metadata: {
        finalizers: ['glance.openstack.c5c3.io/finalizer'],
        annotations: {
          'glance-operator/installed-release': '2026.1',
          'glance-operator/target-release': '2026.2',
          'glance-operator/upgrade-phase': 'Expanding',
        },
      },
    }),
  );
});

test('a failed phase names its cause, a third release freezes it, and going back aborts', async () => {
  const { kube } = fixture;
  const { uid } = (await podsOf(kube))[0].metadata;
  await steerPods(kube, {
    behaviour: 'fail',
    labels: labelsOf('glance', 'db-expand'),
    message: 'Table is locked',
  });
  await until(kube, 'DatabaseReady', 'ExpandFailed', /Table is locked/);
  await edit(kube, { ...release('2027.1'), region: null });
  await until(kube, 'DatabaseReady', 'UpgradeTargetChanged', /2026\.2.*2027\.1/);
  expect((await statusOf()).upgradePhase).toBe('Expanding');

  await edit(kube, release('2026.1'));
  await untilReady(kube);
  await untilGone(kube, kinds.Job, 'glance-db-expand');
  expect((await statusOf()).targetRelease).toBeUndefined();
  expect((await reasonsOf(kube)).slice(-2)).toEqual(['UpgradeTargetChanged', 'UpgradeAborted']);
  expect((await podsOf(kube)).map(({ metadata }) => metadata.uid)).toEqual([uid]);
});

test('a Glance that is restored from before a contraction brings no old code back', async () => {
  const kube = await freshNamespace();
  await install(kube);
  const { spec, metadata } = await kube.get(GLANCE, 'glance');
  await steerPods(kube, hold('db-contract'));
  await edit(kube, release('2026.1'));
  await until(kube, 'DatabaseReady', 'ContractInProgress');
  await eventually(() => kube.get(kinds.Job, 'glance-db-contract'));

  await remove(kube, 'glance', { propagationPolicy: 'Orphan' });
  await kube.create(glanceOf('glance', spec, { annotations: metadata.annotations }));
  await until(kube, 'DatabaseReady', 'UpgradeCannotBeAborted');
  await fixture.operator.idle();
  const { template } = (await kube.get(kinds.Deployment, 'glance')).spec;
  expect(template.spec.containers[0].image).toMatch(/:2026\.1$/);
});

test('old pods that the Deployment does not control hold the contraction, and the message says what to delete', async () => {
  const kube = await freshNamespace();
  await install(kube);
  const { selector, template } = (await kube.get(kinds.Deployment, 'glance')).spec;
  // The Deployment would adopt a ReplicaSet that has no controller.
  const owner = await kube.create({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'earlier' },
  });
  const { name, uid } = owner.metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid, controller: true }];
  const left = await kube.create({
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: { name: 'left', ownerReferences },
    spec: { replicas: 2, selector, template },
  });

  await edit(kube, release('2026.1'));
  const message = /to end: left-\w+, left-\w+; .* delete ReplicaSet left if they stay$/;
  await until(kube, 'DatabaseReady', 'UpgradeRollingUpdate', message);
  await fixture.operator.idle();
  expect(await kube.find(kinds.Job, 'glance-db-contract')).toBeUndefined();

  await kube.delete(left, 'left');
  await untilReady(kube);
  expect((await kube.get(GLANCE, 'glance')).status.installedRelease).toBe('2026.1');
});
