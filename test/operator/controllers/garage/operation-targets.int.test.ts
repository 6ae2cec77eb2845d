// These tests run the operations of a cluster with nodes, and of one node, against real Garage
// processes. The resource is plain data, and a stand-in for the API server stores its annotations.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { planStorage } from '../../../../operator/controllers/garage/cluster/plan.js';
import { queryNodes } from '../../../../operator/controllers/garage/cluster/report.js';
import { plan as planNode } from '../../../../operator/controllers/garage/node/plan.js';
import { cluster, node } from '../../../crds/garage/resources.js';
import { prefixed } from './annotate.js';
import { nodeObjectsOf, observationOf, plannedCondition } from './cluster-fixture.js';
import { type Garage, startGarage } from './real-garage.js';

const ONE_COPY = { replication: { factor: 1 } };
let garage: Garage;

beforeAll(async () => {
  garage = await startGarage(ONE_COPY);
});
afterAll(() => garage?.stop());

/** Requests an operation, runs its action alone, and returns the result that the next plan reports. */
async function run(resource, name: string, planWith: (results) => object) {
  resource.metadata.annotations = prefixed({ [name]: 'true' });
  const client = {
    get: async () => resource,
    patch: async (_kind, _object, { metadata }) =>
      Object.assign(resource.metadata.annotations, metadata.annotations),
  };
  const action = (await planWith(new Map())).actions.find(({ id }) => id === `run ${name}`);
  const results = new Map([[action.id, { value: await action.run(client) }]]);
  return (await planWith(results)).status.lastOperation;
}

/** A cluster of two nodes, of which only the first has started. */
function halfStarted(spec: object, status = {}) {
  const resource = { ...cluster({ ...spec, storage: { replicas: 2 } }), status };
  const nodeObjects = nodeObjectsOf(resource);
  nodeObjects[0].api = garage.api;
  const planWith = async (results) => {
    const report = await queryNodes(new Map([['garage-storage-0', garage.api]]));
    return planStorage(resource, observationOf(resource, nodeObjects, report, results), new Date());
  };
  return { planWith, run: (name: string) => run(resource, name, planWith) };
}

test.each([
  [/too few nodes are up/, { replication: { factor: 2 } }, {}],
  [/had a layout/, ONE_COPY, { replicationFactor: 1 }],
  [/Follower/, { ...ONE_COPY, layoutManagement: { siteRole: 'Follower' } }, {}],
])('a first layout is not forced: %s', async (cause, spec, status) => {
  expect(await halfStarted(spec, status).run('force-layout-apply')).toMatchObject({
    outcome: 'Refused',
    error: expect.stringMatching(cause),
  });
  expect(await garage.api.get('GetClusterLayout')).toMatchObject({
    version: 0,
    stagedRoleChanges: [],
  });
});

test('a first layout that waits for a node is forced with the nodes that are up', async () => {
  const { planWith, run } = halfStarted(ONE_COPY);
  expect(plannedCondition(await planWith(new Map())).reason).toBe('WaitingForNodes');
  const { message, error } = await run('force-layout-apply');
  expect(error ?? message).toBe('layout 1 was applied');
  expect(await garage.api.get('GetClusterLayout')).toMatchObject({
    version: 1,
    roles: [{ id: garage.id }],
  });
  expect((await run('retry-block-resync')).succeeded).toBe(true);
});

test('an annotation on a GarageNode acts on that node', async () => {
  const resource = node();
  const observed = { children: { all: [] }, disks: [], api: garage.api };
  const planWith = (results) => planNode(resource, { ...observed, results }, new Date());
  expect((await run(resource, 'trigger-snapshot', planWith)).message).toMatch(/on manual$/);
  expect(existsSync(join(garage.dataFolder, '../metadata/snapshots'))).toBe(true);
});
