import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { LAYOUT_SCRIPTS } from '../../../../constructs/garage/layout-purge.js';
import { withEffectiveSpec } from '../../../../operator/controllers/garage/cluster/effective-spec.js';
import { scratchFolder } from '../../../../tools/cluster/process.js';
import { nodeObjectsOf } from './cluster-fixture.js';
import { GROUP, simulate } from './simulated-workers.js';

const REQUEST = `${GROUP}/purge-cluster-layout`;
const idsOf = (plan) => plan.actions.map(({ id }) => id);

/** A cluster of factor 2 whose spec now says 3. */
async function edited(size = 3) {
  const garage = simulate(size, { replication: { factor: 2 } });
  const { resource, nodeObjects, overview, nodeReports } = garage;
  overview.via = 'garage-storage-0';
  await garage.pass();
  for (const [index, { node }] of nodeObjects.entries())
    node.metadata.annotations['glance-operator/node-id'] = `id${index}`;
  resource.spec.replication.factor = 3;
  const pods = nodeObjects.map(({ pod }) => pod);
  const { roles } = overview.layout;
  function setLayout(version: number) {
    Object.assign(overview.layout, { version, roles: version ? roles : [] });
    overview.history.currentVersion = version;
    for (const report of nodeReports.values()) report.layoutVersion = version;
  }

  /** Does what the node controller, the kubelet and Garage would for the stored phase. */
  function followPhase() {
    const { phase, aborting } = resource.status.factorMigration;
    const current = nodeObjectsOf(withEffectiveSpec(resource));
    for (const [index, objects] of nodeObjects.entries()) {
      const isStopped = phase === 'ScalingDown';
      objects.workload = { ...current[index].workload, spec: { replicas: isStopped ? 0 : 1 } };
      objects.pod = isStopped ? undefined : pods[index];
    }
    if (phase === 'Purging') setLayout(aborting ? 1 : 0);
  }

  const migration = () => resource.status.factorMigration;
  return {
    ...garage,
    migration,
    followPhase,
    setLayout,
    request: (value = 'factor=3') => garage.annotate(resource, 'purge-cluster-layout', value),
    abort: () => garage.annotate(resource, 'purge-cluster-layout-abort'),
    async advanceTo(phase: string) {
      for (let passes = 0; passes < 8 && migration()?.phase !== phase; passes++) {
        if (migration()) followPhase();
        await garage.pass();
      }
      expect(migration()).toMatchObject({ phase });
    },
  };
}

test('an edit of the factor alone changes nothing, and names the annotation', async () => {
  const garage = await edited();
  expect(idsOf(await garage.pass())).toEqual([]);
  expect(garage.condition('ReplicationFactorApplied').message).toContain(`${REQUEST}=factor=3`);
  expect(garage.resource.status.replicationFactor).toBe(2);
});

test.each([
  ['too few nodes remain', 2, () => {}],
  ['too few nodes remain', 3, (garage) => garage.annotate(garage.nodeObjects[2].node, 'drain')],
  ['the annotation says 1', 3, (garage) => garage.request('factor=1')],
  ['garage-storage-1 must be up', 3, (garage) => garage.kill(1)],
  [
    'EmptyDir',
    3,
    ({ nodeObjects }) => (nodeObjects[0].node.spec.storage.data = { type: 'EmptyDir' }),
  ],
  [
    'no StatefulSet for theirs',
    3,
    ({ overview }) => overview.peers.push({ id: 'theirs', isUp: true }),
  ],
  ['",force"', 3, ({ resource }) => (resource.spec.replication.consistencyMode = 'dangerous')],
])('a migration is refused for good with "%s"', async (cause, size, change) => {
  const garage = await edited(size);
  garage.request();
  change(garage);
  await garage.pass();
  expect(garage.migration()).toMatchObject({
    phase: 'Failed',
    message: expect.stringContaining(cause),
  });
  expect(garage.resource.metadata.annotations[REQUEST]).toBeUndefined();
  expect(garage.resource.status.replicationFactor).toBe(2);
});

test('each phase waits for the nodes, and requests wait for the tables', async () => {
  const garage = await edited();
  const staysIn = async (phase: string) => {
    await garage.advanceTo(phase);
    const plan = await garage.pass(3600);
    expect(garage.migration().phase).toBe(phase);
    return plan;
  };
  garage.request();
  await staysIn('Validating');
  await staysIn('ScalingDown');
  expect(garage.resource.status.replicationFactor).toBe(2);
  await staysIn('Purging');
  expect(garage.resource.status.replicationFactor).toBe(3);
  expect(idsOf(await staysIn('RebuildingLayout'))).toEqual(['apply layout 1']);

  garage.setLayout(1);
  for (const { pod } of garage.nodeObjects)
    pod.metadata.labels['glance-operator/serving'] = 'false';
  for (let passes = 0; passes < 3; passes++)
    expect(idsOf(await garage.pass()).join()).not.toContain('label');
  expect(garage.condition('AdminApiReady')).toMatchObject({
    status: 'False',
    reason: 'FactorMigration',
  });

  await garage.runUntil(() => garage.migration().phase === 'Converging');
  expect(idsOf(await garage.pass())).toContain('label garage-storage-0-0 true');
  await garage.runUntil(() => garage.migration().phase === 'Completed');
  garage.request();
  await garage.pass();
  expect(garage.migration().phase).toBe('Completed');
  expect(garage.condition('ReplicationFactorApplied').status).toBe('True');
});

test('no layout is applied for a node that came back with another identity', async () => {
  const garage = await edited();
  garage.request();
  await garage.advanceTo('Verifying');
  garage.nodeReports.get('garage-storage-1').id = 'other';
  expect(idsOf(await garage.pass()).join()).not.toContain('layout');
  expect(garage.migration()).toMatchObject({
    phase: 'Verifying',
    message: expect.stringContaining('new identity'),
  });
});

test('a node that is deleted during a migration stays, and gets a role in the new layout', async () => {
  const garage = await edited(4);
  garage.request();
  await garage.advanceTo('RebuildingLayout');
  garage.resource.spec.storage.replicas = 3;
  garage.remove(3);
  const staged = [];
  Object.assign(garage.nodeObjects[0].api, {
    get: async () => garage.overview.layout,
    post: async (_call, body) => ({ count: staged.push(...(body?.roles ?? [])) }),
  });
  const plan = await garage.pass();
  await plan.actions.find(({ id }) => id === 'apply layout 1').run();
  expect(staged.map(({ id }) => id)).toEqual(['id0', 'id1', 'id2', 'id3']);
  expect(plan.status.members[3].departure).toBeUndefined();
});

test.each(['Validating', 'ScalingDown', 'Purging', 'Verifying'])(
  'an abort in %s ends with the old factor',
  async (phase) => {
    const garage = await edited();
    garage.request();
    await garage.advanceTo(phase);
    garage.abort();
    await garage.pass();
    expect(garage.migration().aborting).toBe(['Purging', 'Verifying'].includes(phase) || undefined);
    await garage.advanceTo('Failed');
    expect(garage.resource.status.replicationFactor).toBe(2);
    expect(garage.resource.metadata.annotations).toEqual({
      'glance-operator/replication-factor': '2',
    });
  },
);

test.each([
  ['suspended', (resource) => (resource.spec.maintenance = { suspended: true })],
  ['paused', (resource) => (resource.metadata.annotations['glance-operator/paused'] = 'true')],
])('the nodes of a cluster that is %s are not stopped', async (_name, change) => {
  const garage = await edited();
  garage.request();
  await garage.advanceTo('Validating');
  change(garage.resource);
  garage.followPhase();
  await garage.pass();
  expect(garage.migration().phase).toBe('Validating');
});

test('an abort is refused once the new layout may exist', async () => {
  const garage = await edited();
  garage.request();
  await garage.advanceTo('RebuildingLayout');
  garage.abort();
  const { events } = await garage.pass();
  expect(events).toMatchObject([{ type: 'Warning', reason: 'FactorMigrationNotAborted' }]);
  expect(garage.migration().phase).toBe('RebuildingLayout');
});

test('it waits for a node that has died, and goes on once its role is removed by hand', async () => {
  const garage = await edited(4);
  garage.request();
  await garage.advanceTo('RebuildingLayout');
  garage.setLayout(1);
  garage.kill(3);
  await garage.pass();
  expect(garage.migration().message).toContain('garage-storage-3 must be up');
  garage.overview.layout.roles.pop();
  garage.setLayout(2);
  await garage.runUntil(() => garage.migration().phase === 'Completed');
});

test('a block that never comes holds it, and the message names the likely cause', async () => {
  const garage = await edited();
  garage.request();
  await garage.advanceTo('RebuildingLayout');
  garage.setLayout(1);
  garage.workersOf('id0').errors.push({ blockHash: 'ab', refcount: 1, errorCount: 1 });
  await garage.runUntil(() => garage.migration().evidence?.phase === 'Settling');
  await garage.pass(3600);
  expect(garage.migration()).toMatchObject({
    phase: 'Converging',
    message: expect.stringMatching(/cannot fetch 1 blocks.*cut off.*purge-blocks/),
  });
});

test('the init container purges a layout once, and can put it back', () => {
  const { path, remove } = scratchFolder();
  const file = join(path, 'layout');
  const run = (name: string) =>
    execFileSync('sh', ['-c', LAYOUT_SCRIPTS[name], name, file, `${file}.1`]);
  writeFileSync(file, 'old');
  run('check');
  expect(readdirSync(path)).toEqual(['layout']);
  run('purge');
  expect(readdirSync(path)).toEqual(['layout.1']);
  writeFileSync(file, 'new');
  run('purge');
  expect(readFileSync(file, 'utf8')).toBe('new');
  run('restore');
  run('restore');
  expect([readdirSync(path), readFileSync(file, 'utf8')]).toEqual([['layout'], 'old']);
  remove();
});
