// This operator takes over the state and the objects that the last release stored. They come from a
// recording, so the test needs no git history. operator-upgrade.slow.test.ts makes that recording.
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../../../crds/kinds.js';
import { mariaDbCrds, ownCrds } from '../../../../tools/cluster/manifests.js';
import { startLocalCluster, steerPods } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import {
  applyAll,
  GLANCE,
  podsOf,
  reasonsOf,
  rollouts,
  secretsOf,
  stateOf,
  until,
  untilReady,
} from '../../../support/glance.js';
import { startOperator } from '../../../support/operator.js';
import { restoreRecording } from '../../../support/recorded-release.js';

/** One is installed, one is in the Migrating phase of an upgrade, and one has a held edit. */
const NAMES = ['full', 'upgrading', 'held'];
const KEY_SECRET = 'glance-operator-stack-key';

let cluster, kube, operator, recorded;

const recordedObject = (kind, name) =>
  recorded.find((each) => each.kind === kind && each.metadata.name === name);
const contentOf = ({ data }) =>
  JSON.parse(gunzipSync(Buffer.from(data['state.json.gz'], 'base64')).toString());
const migrationsWritten = () =>
  operator
    .runs()
    .flatMap(({ written }) => written)
    .flatMap((id) => /^Job .*\/(.*-db-(?:sync|expand|migrate|contract))$/.exec(id)?.[1] ?? []);

beforeAll(async () => {
  cluster = await startLocalCluster({ crds: [...ownCrds(), ...mariaDbCrds()] });
  recorded = await restoreRecording(cluster);
  kube = cluster.client.in(recorded[0].metadata.name);
  for (const name of NAMES)
    await eventually(async () => expect(await podsOf(kube, name)).toHaveLength(1));
  operator = await startOperator({ kubeconfig: cluster.kubeconfig, namespace: kube.namespace });
});

afterAll(async () => {
  await operator?.stop();
  await cluster?.stop();
});

test('no migration runs again, and no child is replaced', async () => {
  await eventually(async () => expect(await rollouts(kube, 'full')).toBe(2));
  await untilReady(kube, 'full');
  await until(kube, 'DatabaseReady', 'MigrateInProgress', undefined, 'upgrading');
  await until(kube, 'BackendsReady', 'NoDefaultBackend', undefined, 'held');
  await operator.idle();
  expect(migrationsWritten()).toEqual([]);

  const lasting = recorded.filter(({ kind }) =>
    ['Deployment', 'Service', 'CronJob', 'Database', 'User', 'Grant'].includes(kind),
  );
  expect(lasting).toHaveLength(12);
  for (const object of [...lasting, recordedObject('Job', 'upgrading-db-migrate')]) {
    const { name, uid } = object.metadata;
    expect((await kube.get(object, name)).metadata).toMatchObject({ name, uid });
  }
});

test('the stored state is read with the stored key, and shows no drift', async () => {
  const causes = new Set(operator.runs().map(({ cause, result }) => `${cause} ${result}`));
  causes.delete('sweep succeeded');
  expect([...causes]).toEqual(['change succeeded']);
  for (const name of NAMES) expect(await reasonsOf(kube, name)).not.toContain('DriftRepaired');

  const { data } = await kube.get(kinds.Secret, KEY_SECRET);
  expect(data).toEqual(recordedObject('Secret', KEY_SECRET).data);
  // Pulumi makes a new salt for a stack whose checkpoint it is not given.
  const state = await stateOf(kube, 'full');
  const { salt } = contentOf(recordedObject('Secret', state.metadata.name)).checkpoint;
  expect([salt, contentOf(state).checkpoint.salt]).toEqual([expect.any(String), salt]);
});

test('the upgrade goes on from its phase, and each Glance rolls once', async () => {
  await steerPods(kube);
  await applyAll(kube, secretsOf('held'));
  for (const name of NAMES) await untilReady(kube, name);
  await operator.idle();
  expect(migrationsWritten()).toEqual(['upgrading-db-contract', 'upgrading-db-sync']);
  expect((await kube.get(GLANCE, 'upgrading')).status.installedRelease).toBe('2026.1');
  expect(await Promise.all(NAMES.map((name) => rollouts(kube, name)))).toEqual([2, 2, 2]);
});
