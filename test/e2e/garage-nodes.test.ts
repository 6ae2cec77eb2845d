// Four storage nodes hold two copies of each object, so that every removal has blocks to move, and an
// object is unreadable as soon as one node lacks it and another is stopped.
import { readdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { CLUSTER, NODE } from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { manifest } from '../crds/garage/resources.js';
import { conditionIn } from '../support/resources.js';
import { useKillsInEachPhase } from './support/garage-phases.js';
import { blockHashOf, useWriter, volumeFolderOf } from './support/garage-writer.js';
import { smallCluster, useGarage } from './support/garage.js';
import { soon, useNamespace } from './support/namespace.js';

const kube = useNamespace({ families: 'garage' });
const { kubectl, edit, until, untilReady, annotate } = useGarage(kube);
const writer = useWriter(kube);
const killInEachPhase = useKillsInEachPhase(kube);

const nodes = (...suffixes) => suffixes.map((suffix) => `garage-storage-${suffix}`);
const DRAIN_PHASES = ['WaitingForLayout', 'SyncingMetadata', 'ScanningBlocks', 'Settling'];
const drainPhasesIn = (killedIn: string[]) => killedIn.map((phases) => phases.split('/')[1]);
const hasDrained = (id: string) => (status) =>
  status.storageDrain?.phase === 'Completed' &&
  status.storageDrain.removedStorageNodeIds.includes(id);
const idOf = async (name: string) => (await kube.get(NODE, name)).status.nodeId;
const untilGone = (name: string) => soon(async () => !(await kube.find(kinds.Pod, `${name}-0`)));

/** Stops a node's pod while `work` runs. */
async function without(name: string, work: () => Promise<unknown>) {
  const suspend = (suspended: boolean) =>
    kube.patch(NODE, name, { spec: { maintenance: { suspended } } });
  await suspend(true);
  await until(NODE, name, 'Suspended', 'Maintenance');
  await kubectl('scale', `statefulset/${name}`, '--replicas=0');
  await untilGone(name);
  await work();
  await suspend(false);
}

beforeAll(async () => {
  await kube.create(manifest(CLUSTER, smallCluster({ replicas: 4, factor: 2 })));
  await untilReady(4);
  await writer.setUp();
});

test('a drain loses nothing, though the operator is killed in each phase', async () => {
  const [name] = nodes(3);
  const id = await idOf(name);
  expect(await writer.fewestCopiesOn(nodes(0, 1, 2))).toBe(1);
  await writer.during(async () => {
    const killedIn = await killInEachPhase({
      start: () => annotate(NODE, name, 'drain', 'true'),
      isDone: hasDrained(id),
      whileDead: async () =>
        expect(conditionIn(await kube.get(NODE, name), 'DrainPrepared')?.status).not.toBe('True'),
    });
    expect(drainPhasesIn(killedIn)).toEqual(expect.arrayContaining(DRAIN_PHASES));
    await until(NODE, name, 'DrainPrepared', 'PreparedForDeletion');
  });
  expect(await writer.fewestCopiesOn(nodes(0, 1, 2))).toBe(2);
  await until(CLUSTER, 'garage', 'Ready', 'AllReady');
  await without(name, writer.expectAllReadable);

  // Scaling the drained node away needs no second drain.
  const { storageDrain } = (await kube.get(CLUSTER, 'garage')).status;
  await edit({ storage: { replicas: 3 } });
  await untilGone(name);
  expect((await untilReady(3)).storageDrain).toEqual(storageDrain);
});

test('a cycle loses nothing, though the operator is killed in each phase', async () => {
  const [old, fresh] = nodes(0, '0-cycle');
  const id = await idOf(old);
  await writer.during(async () => {
    const killedIn = await killInEachPhase({
      start: () => annotate(NODE, old, 'cycle', 'true'),
      isDone: hasDrained(id),
      async whileDead({ members: [{ cyclePhase, inLayout }] }) {
        if (cyclePhase !== 'Draining') expect(inLayout).toBe(true);
      },
    });
    const cyclePhases = new Set(killedIn.map((phases) => phases.split('/')[0]));
    expect([...cyclePhases]).toEqual(['Provisioning', 'Syncing', 'Draining']);
    expect(drainPhasesIn(killedIn)).toEqual(expect.arrayContaining(DRAIN_PHASES));
    await untilGone(old);
  });
  expect((await untilReady(3)).members.map(({ name }) => name)).toEqual(nodes('0-cycle', 1, 2));
  expect(await writer.fewestCopiesOn(nodes('0-cycle', 1, 2))).toBe(2);
  await writer.expectAllReadable();

  // The ordinal stays with the fresh node, although the old node's claims are still there.
  const { metadata, status } = await kube.get(NODE, fresh);
  await kube.delete(NODE, fresh);
  await soon(async () => expect((await kube.get(NODE, fresh)).metadata.uid).not.toBe(metadata.uid));
  expect((await untilReady(3)).members[0]).toMatchObject({ name: fresh, nodeId: status.nodeId });
});

test('a node that returns empty is not FullyReplicated until its blocks are back', async () => {
  const [wiped, other] = nodes(1, 2);
  await annotate(CLUSTER, 'garage', 'verify-redundancy', 'before');
  await until(CLUSTER, 'garage', 'FullyReplicated', 'Verified');

  // The node keeps its identity, so that the layout gives no sign of the loss.
  await without(wiped, async () => {
    for (const volume of ['metadata', 'data']) {
      const folder = await volumeFolderOf(kube, volume, wiped);
      for (const file of await readdir(folder))
        if (!file.startsWith('node_key')) await rm(join(folder, file), { recursive: true });
    }
  });
  const status = await untilReady(3);
  expect(conditionIn({ status }, 'FullyReplicated')).toMatchObject({
    status: 'Unknown',
    reason: 'NotVerified',
  });
  expect(await writer.fewestCopiesOn(nodes('0-cycle', 1, 2))).toBe(1);

  await annotate(CLUSTER, 'garage', 'verify-redundancy', 'after');
  await until(CLUSTER, 'garage', 'FullyReplicated', 'Verified');
  expect(await writer.fewestCopiesOn(nodes('0-cycle', 1, 2))).toBe(2);
  await without(other, writer.expectAllReadable);
  await untilReady(3);
});

test('a scale-down is held by a lost block, and then loses nothing though the operator is killed in each phase', async () => {
  const all = nodes('0-cycle', 1, 2);
  const [leaving] = nodes(2);
  const id = await idOf(leaving);
  const pod = await kube.get(kinds.Pod, `${leaving}-0`);
  // Every copy of one block is moved aside.
  const filesOf = async (node: string) => {
    const folder = await volumeFolderOf(kube, 'data', node);
    return (await readdir(folder, { recursive: true })).map((file) => join(folder, file));
  };
  const block = blockHashOf([...writer.objects.values()][0]);
  const copies = (await Promise.all(all.map(filesOf)))
    .flat()
    .filter((file) => basename(file, '.zst') === block);
  // A node keeps a block for ten minutes after an earlier layout has taken it away.
  expect(copies.length).toBeGreaterThanOrEqual(2);
  for (const file of copies) await rename(file, file.replace(block, 'aside'));

  await writer.during(async () => {
    const killedIn = await killInEachPhase({
      start: () => edit({ storage: { replicas: 2 } }),
      isDone: ({ storageDrain, conditions }) =>
        storageDrain.phase === 'Settling' &&
        conditions.some(({ reason }) => reason === 'HandoverStuck'),
    });
    await kube.killOperator();
    expect([...drainPhasesIn(killedIn), 'Settling']).toEqual(expect.arrayContaining(DRAIN_PHASES));

    // By now the quiet period of two seconds would have passed many times.
    await sleep(20_000);
    const node = await kube.get(NODE, leaving);
    expect(conditionIn(node, 'DrainPrepared')).toMatchObject({
      status: 'False',
      message: expect.stringContaining('garage-storage-1 cannot fetch 1 blocks'),
    });
    expect((await kube.get(CLUSTER, 'garage')).status.blockErrorDetails.topErrors).toMatchObject([
      { blockHash: block },
    ]);
    const { metadata } = await kube.get(kinds.Pod, `${leaving}-0`);
    expect([metadata.uid, metadata.deletionTimestamp]).toEqual([pod.metadata.uid, undefined]);

    for (const file of copies) await rename(file.replace(block, 'aside'), file);
    await annotate(CLUSTER, 'garage', 'retry-block-resync', 'true');
    await untilGone(leaving);
  });
  expect(hasDrained(id)(await untilReady(2))).toBe(true);
  expect(await writer.fewestCopiesOn(nodes('0-cycle', 1))).toBe(2);
  await writer.expectAllReadable();
});

test('a drain that would leave too few nodes says so, and removes nothing', async () => {
  const [name] = nodes(1);
  const { layoutVersion } = await untilReady(2);
  await annotate(NODE, name, 'drain', 'true');
  const status = await until(CLUSTER, 'garage', 'StorageDrainReady', 'BelowReplicationFactor');
  expect(status).toMatchObject({
    layoutVersion,
    members: [{ inLayout: true }, { inLayout: true }],
  });
  await soon(async () =>
    expect(conditionIn(await kube.get(NODE, name), 'DrainPrepared').message).toContain(
      'the replication factor is 2',
    ),
  );
  await annotate(NODE, name, 'drain', null);
  await until(NODE, name, 'DrainPrepared', 'NotRequested');
  expect(await untilReady(2)).toMatchObject({ layoutVersion });
});
