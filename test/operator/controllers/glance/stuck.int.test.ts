import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../../../crds/kinds.js';
import { recordRequests } from '../../../support/audit.js';
import { steerPods } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import {
  CREDENTIALS,
  edit,
  GLANCE,
  install,
  labelsOf,
  podsOf,
  reasonsOf,
  submit,
  until,
  untilReady,
} from '../../../support/glance.js';
import { useOperator } from '../../../support/operator.js';
import { eventsOf } from '../../../support/resources.js';

const fixture = useOperator();
beforeAll(() => install(fixture.kube));
afterEach(() => steerPods(fixture.kube));

test('a new pod that cannot start makes the Glance not Ready, and says why, while the old serves', async () => {
  const { kube } = fixture;
  const [old] = await podsOf(kube);
  const breakIt = (rule) =>
    steerPods(
      kube,
      { behaviour: 'run', pod: old.metadata.name },
      { labels: labelsOf('glance', 'api'), ...rule },
    );
  await breakIt({ behaviour: 'unschedulable' });
  await edit(kube, { region: 'RegionTwo' });
  await until(
    kube,
    'DeploymentReady',
    'WaitingForDeployment',
    /cannot be scheduled: .*Insufficient memory/,
  );

  for (const [rule, cause] of [
    [{ behaviour: 'imagePullFailure' }, /cannot pull the image example\.test\/glance:2025\.2/],
    [
      { behaviour: 'crashLoop', message: `starting\nbad login ${CREDENTIALS.service}\n` },
      /crashed in glance-api with exit code 1: bad login \*\*\*$/,
    ],
    [
      { behaviour: 'oomKill' },
      /out of memory in glance-api at its limit of 1Gi; raise spec\.deployment\.resources/,
    ],
  ]) {
    await breakIt(rule);
    await until(kube, 'Ready', 'NotAllReady', cause);
  }
  await until(kube, 'GlanceAPIReady', 'APIHealthy');
  expect(await kube.find(kinds.Pod, old.metadata.name)).toBeDefined();
  await steerPods(kube);
  await untilReady(kube);
});

test('an eviction leaves one event with the volume and the field that sizes it', async () => {
  const { kube, operator } = fixture;
  const evictions = async () =>
    (await eventsOf(kube, GLANCE, 'glance')).filter(({ reason }) => reason === 'PodEvicted');
  await steerPods(kube, {
    behaviour: 'evict',
    volume: 'staging',
    labels: labelsOf('glance', 'api'),
  });
  await eventually(async () => (await evictions()).length > 0);
  await untilReady(kube);
  await operator.idle();
  expect((await evictions()).map(({ message }) => message)).toEqual([
    expect.stringMatching(/"staging".*spec\.staging\.sizeLimit/),
  ]);
});

test('an eviction is explained even if the server exits cleanly, which drops the reason', async () => {
  const { kube } = fixture;
  const pod = (await podsOf(kube)).find(({ status }) => status.phase === 'Running');
  const { name, namespace, uid } = pod.metadata;
  const lastTransitionTime = new Date(Date.now() + 1000).toISOString().replace(/\.\d+/, '');
  const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime }];
  await kube.patch(kinds.Pod, `${name}/status`, { status: { phase: 'Succeeded', conditions } });
  await kube.create({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
    reason: 'Evicted',
    message: 'Usage of EmptyDir volume "staging" exceeds the limit "32Mi".',
  });
  await eventually(async () =>
    expect(await eventsOf(kube, GLANCE, 'glance')).toContainEqual(
      expect.objectContaining({
        reason: 'PodEvicted',
        message: expect.stringMatching(`${name} was evicted: .*spec\\.staging\\.sizeLimit`),
      }),
    ),
  );
  await untilReady(kube);
});

test('a failed purge is reported once and counted, and suspension outranks it', async () => {
  const { kube, operator } = fixture;
  await steerPods(kube, { behaviour: 'fail', job: 'purge' });
  const { apiVersion, kind, metadata, spec } = await kube.get(kinds.CronJob, 'glance-db-purge');
  const ownerReferences = [
    { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true },
  ];
  const { jobTemplate } = spec;
  await kube.create({
    ...jobTemplate,
    apiVersion,
    kind: 'Job',
    metadata: { ...jobTemplate.metadata, name: 'purge-1', ownerReferences },
  });
  await until(kube, 'DBPurgeReady', 'DBPurgeJobFailed', /Job purge-1 failed/);

  await edit(kube, { dbPurge: { suspend: true } });
  await until(kube, 'DBPurgeReady', 'DBPurgeSuspended');
  expect(await operator.metric('db_purge_total', { result: 'failed' })).toBe(1);
  expect((await reasonsOf(kube)).filter((reason) => reason === 'DBPurgeJobFailed')).toHaveLength(1);
});

test('after db-sync fails on a wrong password, correcting the Secret makes one new db-sync', async () => {
  const { kube, operator } = fixture;
  const message = `OperationalError: Access denied for mysql://glance:${CREDENTIALS.database}@db`;
  await steerPods(kube, { behaviour: 'fail', job: 'wrong-db-sync', message });
  await submit(kube, 'wrong');
  await until(
    kube,
    'DatabaseReady',
    'DBSyncFailed',
    /Access denied for mysql:\/\/glance:\*\*\*@db/,
    'wrong',
  );
  // A failure is counted only after the status that shows it has been stored.
  await eventually(async () =>
    expect(
      await operator.metric('reconcile_errors_total', { condition_type: 'DatabaseReady' }),
    ).toBeGreaterThan(0),
  );

  const requests = recordRequests();
  await steerPods(kube);
  await kube.patch(kinds.Secret, 'wrong-in-db', { stringData: { password: 'corrected' } });
  await untilReady(kube, 'wrong');
  await kube.delete(kinds.Job, 'wrong-db-sync');
  await edit(kube, { region: 'RegionTwo' }, 'wrong');
  await untilReady(kube, 'wrong');
  const created = await requests.writes({ namespace: kube.namespace, resource: 'jobs', code: 201 });
  expect(created.map(({ name }) => name)).toEqual(['wrong-check', 'wrong-db-sync', 'wrong-check']);
  expect(await reasonsOf(kube, 'wrong')).toEqual(['DBSyncFailed', 'DatabaseSynced']);
});

test('a Job that a quota, a missing image or a sidecar holds up says so, and is replaced by a corrected one', async () => {
  const { kube } = fixture;
  const quota = await kube.create({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'tight' },
    spec: { hard: { pods: '0' } },
  });
  await eventually(async () => (await kube.get(quota, 'tight')).status.used !== undefined);
  await steerPods(
    kube,
    { behaviour: 'imagePullFailure', image: 'typo' },
    { behaviour: 'sidecar', image: 'meshed' },
  );
  await edit(kube, { deployment: { podLabels: { edited: 'yes' } } }, 'wrong');
  await until(kube, 'DeploymentReady', 'WaitingForDeployment', /exceeded quota: tight/, 'wrong');
  await edit(kube, { image: { tag: 'first' } });
  await until(kube, 'InputsVerified', 'CheckFailed', /exceeded quota: tight/);

  await kube.delete(quota, 'tight');
  await edit(kube, { image: { tag: 'typo' } });
  await until(kube, 'InputsVerified', 'CheckFailed', /cannot pull the image .*:typo/);
  await edit(kube, { image: { tag: 'meshed' } });
  await until(
    kube,
    'DatabaseReady',
    'DBSyncInProgress',
    /sidecar istio-proxy keeps it alive.*spec\.jobs\.podAnnotations/,
  );
  await edit(kube, { image: { tag: 'good' } });
  await untilReady(kube);
});

test('an unhealthy API is reported with its answer, and recovers', async () => {
  const { kube } = fixture;
  await steerPods(kube, {
    behaviour: 'unhealthy',
    message: 'DISABLED BY FILE',
    labels: labelsOf('sick', 'api'),
  });
  await submit(kube, 'sick');
  await until(kube, 'GlanceAPIReady', 'APIUnhealthy', /503: DISABLED BY FILE/, 'sick');
  await steerPods(kube);
  await untilReady(kube, 'sick');
});
