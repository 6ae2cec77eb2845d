/**
 * Runs a cluster's plans and actions by hand against real Garage processes. The Kubernetes objects
 * are plain data here, and the scenarios in test/e2e have real pods.
 */
import { randomBytes } from 'node:crypto';
import { afterEach, expect } from '@jest/globals';
import { NODE_ID_ANNOTATION } from '../../../../operator/controllers/garage/cluster/members.js';
import { planStorage } from '../../../../operator/controllers/garage/cluster/plan.js';
import { queryNodes } from '../../../../operator/controllers/garage/cluster/report.js';
import { querySite } from '../../../../operator/controllers/garage/cluster/sites/report.js';
import {
  blockHolderIdsOf,
  queryWork,
} from '../../../../operator/controllers/garage/cluster/work.js';
import { cluster } from '../../../crds/garage/resources.js';
import { eventually } from '../../../support/eventually.js';
import { nodeObjectsOf, observationOf, plannedCondition, storePlan } from './cluster-fixture.js';
import { type Garage, SHORT_PAUSES, startGarage } from './real-garage.js';

const running: Garage[] = [];
afterEach(() => Promise.all(running.splice(0).map((garage) => garage.stop())));

export async function startCluster(replicas: number, spec: object) {
  const started = await bootCluster(replicas, spec);
  await started.until('Applied');
  return started;
}

/** Starts the processes, and makes no pass. Each pass asks the admin APIs that are put in `sites`. */
export async function bootCluster(replicas: number, spec: object, rpcSecret?: string) {
  const resource = cluster({ layoutManagement: SHORT_PAUSES, ...spec, storage: { replicas } });
  const nodeObjects = nodeObjectsOf(resource);
  const garages: Garage[] = [];
  const sites = [];
  let results = new Map();

  async function boot(index: number) {
    await garages[index]?.stop();
    running.push((garages[index] = await startGarage(spec, rpcSecret)));
    nodeObjects[index].api = garages[index].api;
    nodeObjects[index].pod.spec.containers[0].ports = [
      { name: 'rpc', containerPort: garages[index].ports.rpc },
    ];
  }

  async function pass() {
    const report = await queryNodes(
      new Map(nodeObjects.flatMap(({ node, api }) => (api ? [[node.metadata.name, api]] : []))),
      resource.spec,
    );
    const { overview } = report;
    const via = nodeObjects.find(({ node }) => node.metadata.name === overview?.via);
    const work = overview && (await queryWork(via.api, blockHolderIdsOf(overview)));
    const answers = await Promise.all(sites.map(({ apis }) => querySite(apis)));
    const observed = {
      ...observationOf(resource, nodeObjects, report, results),
      work,
      sites: sites.map((site, index) => ({ ...site, answer: answers[index] })),
    };
    const plan = planStorage(resource, observed, new Date());
    storePlan(resource, plan);
    for (const [index, { inLayout, nodeId }] of plan.status.members.entries()) {
      if (inLayout) nodeObjects[index].node.metadata.annotations[NODE_ID_ANNOTATION] = nodeId;
    }
    results = new Map();
    for (const { id, run } of plan.actions) {
      const outcome = Promise.resolve(run({ patch: async () => {} }));
      results.set(
        id,
        await outcome.then(
          (value) => ({ value }),
          ({ message }) => ({ error: message }),
        ),
      );
    }
    return plan;
  }

  const until = (reason: string, type?: string) =>
    eventually(async () => {
      const plan = await pass();
      expect(plannedCondition(plan, type)).toMatchObject({ reason });
      return plan;
    });
  await Promise.all(nodeObjects.map((_, index) => boot(index)));
  return { resource, nodeObjects, garages, sites, boot, pass, until };
}

export async function bucketWithKey({ api }: Garage) {
  const { id: bucketId } = await api.post('CreateBucket', { globalAlias: 'images' });
  const key = await api.post('CreateKey', { name: 'tester' });
  await api.post('AllowBucketKey', {
    bucketId,
    accessKeyId: key.accessKeyId,
    permissions: { read: true, write: true },
  });
  return key;
}

export async function storeObjects(garage: Garage, key: object): Promise<string[]> {
  // The objects are too large to be stored in the tables, and there are enough for each node to get
  // some.
  const objects = Array.from({ length: 24 }, () => randomBytes(8000).toString('hex'));
  for (const [index, body] of objects.entries()) {
    await eventually(async () =>
      expect(await garage.s3(key, 'PUT', `/images/${index}`, body)).toMatchObject({
        status: 200,
      }),
    );
  }
  return objects;
}
