// The cluster grows to five nodes, so its layout differs from one that is made anew, which puts some
// partitions on three nodes that have none of their blocks. Garage hands those over only after ten
// minutes, so this file waits for about a quarter of an hour.
import { beforeAll, expect, test } from '@jest/globals';
import { CLUSTER } from '../../crds/garage/index.js';
import { manifest } from '../crds/garage/resources.js';
import { useKillsInEachPhase } from './support/garage-phases.js';
import { useWriter } from './support/garage-writer.js';
import { nodeIds, smallCluster, useGarage } from './support/garage.js';
import { soon, useNamespace } from './support/namespace.js';

const kube = useNamespace({ families: 'garage' });
const { edit, pods, until, untilReady, annotate } = useGarage(kube);
const writer = useWriter(kube);
const killInEachPhase = useKillsInEachPhase(kube);

const NODES = [0, 1, 2, 3, 4].map((ordinal) => `garage-storage-${ordinal}`);
const migrationPhasesIn = (killedIn: string[]) => killedIn.map((phases) => phases.split('/')[2]);

const migration = async () => (await kube.get(CLUSTER, 'garage')).status.factorMigration;

async function request(factor: number) {
  await edit({ replication: { factor } });
  await annotate(CLUSTER, 'garage', 'purge-cluster-layout', `factor=${factor}`);
}

/** Does what the manual advises for an upload that was cut off when all pods stopped. */
async function purgeAbandonedBlocks() {
  const { blockErrorDetails, purgedBlocks } = (await kube.get(CLUSTER, 'garage')).status;
  const hashes = (blockErrorDetails?.topErrors ?? [])
    .map(({ blockHash }) => blockHash)
    .filter(
      (hash) => writer.abandonedBlocks.has(hash) && !purgedBlocks.includes(hash.slice(0, 16)),
    );
  if (hashes.length > 0) await annotate(CLUSTER, 'garage', 'purge-blocks', hashes.join(','));
}

beforeAll(async () => {
  await kube.create(manifest(CLUSTER, smallCluster({ replicas: 2, factor: 2 })));
  await untilReady(2);
  await edit({ storage: { replicas: 5 } });
  await untilReady(5);
  await writer.setUp(150);
});

test('a factor above the number of nodes is refused, and no pod restarts', async () => {
  const before = await untilReady(5);
  await request(6);
  await soon(async () =>
    expect((await untilReady(5)).factorMigration).toMatchObject({
      phase: 'Failed',
      message: expect.stringContaining('too few nodes remain'),
    }),
  );
  const after = await until(CLUSTER, 'garage', 'ReplicationFactorApplied', 'MigrationRequired');
  const podsOf = ({ members }) => members.map(({ observedPodUid }) => observedPodUid);
  expect([after.replicationFactor, podsOf(after)]).toEqual([2, podsOf(before)]);
});

test('an abort after the purge brings back the old layout', async () => {
  const { layoutVersion } = await untilReady(5);
  expect(layoutVersion).toBeGreaterThan(1);
  await writer.during(async () => {
    const killedIn = await killInEachPhase({
      start: () => request(3),
      isDone: ({ factorMigration }) =>
        factorMigration.aborting && factorMigration.phase === 'Failed',
      whileDead: ({ factorMigration }) =>
        factorMigration.phase === 'Verifying' &&
        annotate(CLUSTER, 'garage', 'purge-cluster-layout-abort', 'true'),
    });
    expect(migrationPhasesIn(killedIn)).toEqual([
      'Validating',
      'ScalingDown',
      'Purging',
      'Verifying',
      'ScalingDown',
      'Purging',
    ]);
    expect(await untilReady(5)).toMatchObject({ replicationFactor: 2, layoutVersion });
  });
  await writer.expectAllReadable();
});

test('a change from 2 to 3 loses nothing, though the operator is killed in each phase', async () => {
  const before = await untilReady(5);
  const stored = new Map(writer.objects);
  await writer.during(async () => {
    const killedIn = await killInEachPhase({
      start: () => request(3),
      isDone: ({ factorMigration }) =>
        /cannot fetch|has all its copies/.test(factorMigration.message),
      async whileDead({ factorMigration: { phase } }) {
        if (phase !== 'RebuildingLayout') return;
        const serving = (await pods()).map(
          ({ metadata }) => metadata.labels['glance-operator/serving'],
        );
        expect(serving).toEqual(NODES.map(() => 'false'));
      },
    });
    expect(migrationPhasesIn(killedIn)).toEqual([
      'Validating',
      'ScalingDown',
      'Purging',
      'Verifying',
      'RebuildingLayout',
      'Converging',
    ]);

    // Until its blocks are handed over an object cannot be read, but it is never said not to exist.
    expect((await migration()).message).toContain('cannot fetch');
    for (const name of stored.keys()) expect((await writer.send('HEAD', name)).status).toBe(200);
    await soon(async () => {
      await purgeAbandonedBlocks();
      const { phase, message } = await migration();
      expect(`${phase}: ${message}`).toMatch(/^Completed/);
    }, 1_500_000);
    expect(await writer.fewestCopiesOn(NODES, [...stored.values()])).toBe(3);
  });
  const after = await untilReady(5);
  expect(after).toMatchObject({ replicationFactor: 3, layoutVersion: 1 });
  expect(nodeIds(after)).toEqual(nodeIds(before));
  expect((await pods()).flatMap(({ spec }) => spec.initContainers ?? [])).toEqual([]);
  await writer.expectAllReadable();
}, 3_600_000);
