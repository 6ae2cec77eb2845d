/**
 * Gives each Kubernetes Node that a pool selects a GarageNode. `../children.ts` deletes a pool's other
 * GarageNodes like any surplus ones, and they keep their pods until they are drained.
 */
import { AutoNode } from '../../../../../constructs/garage/garage.js';
import { podNameOf } from '../../../../../constructs/garage/names.js';
import {
  HOST_TAG,
  isPoolNode,
  POOL_TAG,
  poolNodeNameOf,
  poolNodeOf,
} from '../../../../../constructs/garage/pool-nodes.js';
import {
  clusterAnnotations,
  type GarageClusterResource,
  type GarageNodeResource,
  LOSS_ANNOTATION,
  MAX_REPLICAS,
  NODE,
  type NodeLocalPool,
} from '../../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../../sdk/index.js';
import { newScope } from '../../common.js';
import { clusterUidTagOf } from '../members.js';
import type { Observation } from '../observe.js';
import { type PoolProblem, POOLS_READY, reportPools } from './condition.js';

interface Selection {
  readonly pool: NodeLocalPool;
  readonly hosts: readonly string[];
}

interface Assignment {
  readonly pool: NodeLocalPool;
  readonly host: string;
}

/** Returns the names of the GarageNodes that the pools ask for. */
export function planPools(
  builder: PlanBuilder<GarageClusterResource>,
  cluster: GarageClusterResource,
  observed: Observation,
): string[] {
  const pools = cluster.spec.storage?.nodeLocalPools ?? [];
  const existing = observed.nodeObjects.map(({ node }) => node).filter(isPoolNode);
  if (pools.length + existing.length === 0 && !conditionOf(cluster, POOLS_READY)) return [];

  // Until the Nodes have been listed, the last list counts, so that a restart changes no pool.
  const selections = pools.map((pool) => ({
    pool,
    hosts:
      observed.poolHosts?.selected?.get(pool.name) ??
      cluster.status?.nodeLocalPools?.find(({ name }) => name === pool.name)?.selectedNodes ??
      [],
  }));
  const hold = holdOf(observed, selections);
  if (hold) {
    const kept = existing.filter(({ metadata }) => !metadata.deletionTimestamp);
    builder.keep(...kept);
    builder.warn(POOLS_READY, hold.reason, `no pool is changed: ${hold.message}`);
    return kept.map(({ metadata }) => metadata.name);
  }
  builder.status.nodeLocalPools =
    pools.length > 0
      ? selections.map(({ pool, hosts }) => ({ name: pool.name, selectedNodes: hosts }))
      : undefined;

  const { assignments, problems } = assignHosts(selections, existing);
  const nodes = assignments.map((assignment) => nodeOf(cluster, assignment));
  // A GarageNode that is being deleted is created again only after it is gone.
  for (const node of nodes) {
    if (!builder.live(NODE, node.metadata.name)?.metadata.deletionTimestamp)
      builder.write(new AutoNode(newScope(), node));
  }
  const wanted = nodes.map(({ metadata }) => metadata.name);
  problems.push(...recreateUndrained(builder, cluster, observed, wanted));
  reportPools(builder, { pools, poolHosts: observed.poolHosts, existing, wanted, problems });
  return wanted;
}

function holdOf({ poolHosts }: Observation, selections: Selection[]): PoolProblem | undefined {
  if (poolHosts?.refusal) return { reason: 'HostPathsNotAllowed', message: poolHosts.refusal };
  const count = new Set(selections.flatMap(({ hosts }) => hosts)).size;
  if (count <= MAX_REPLICAS) return undefined;
  const message = `the selectors match ${count} Nodes, and a layout has room for ${MAX_REPLICAS}`;
  return { reason: 'TooManyNodes', message };
}

/** A Kubernetes Node stays in the pool that it is in, and joins another only once it has left that. */
function assignHosts(selections: readonly Selection[], existing: readonly GarageNodeResource[]) {
  // A selector that matches nothing is more likely a typo than a wish to drain the whole pool.
  const assignments = selections
    .filter(({ hosts }) => hosts.length === 0)
    .flatMap(({ pool }) =>
      existing.flatMap(({ metadata, spec }): Assignment | [] =>
        spec.nodeLocalPoolName === pool.name && !metadata.deletionTimestamp
          ? { pool, host: spec.kubernetesNodeName ?? '' }
          : [],
      ),
    );
  const problems: PoolProblem[] = [];
  for (const host of new Set(selections.flatMap(({ hosts }) => hosts))) {
    const pools = selections.filter(({ hosts }) => hosts.includes(host)).map(({ pool }) => pool);
    const names = pools.map(({ name }) => name).join(' and ');
    const current = existing.find(({ spec }) => spec.kubernetesNodeName === host)?.spec;
    const [only] = pools.length === 1 ? pools : [];
    const pool = current ? pools.find(({ name }) => name === current.nodeLocalPoolName) : only;
    if (pool) assignments.push({ pool, host });
    if (!only) {
      const outcome = pool ? `stays in ${pool.name}` : 'joins none';
      const message = `the pools ${names} select Node ${host}, which ${outcome}`;
      problems.push({ reason: 'NodeInTwoPools', message });
    } else if (!pool) {
      const message = `Node ${host} joins ${names} once it has left ${current?.nodeLocalPoolName ?? ''}`;
      problems.push({ reason: 'WaitingForPreviousPool', message });
    }
  }
  return { assignments, problems };
}

/** The annotation `node-local-replace-identity` is passed on as the node's own for a lost disk. */
function nodeOf(cluster: GarageClusterResource, { pool, host }: Assignment): GarageNodeResource {
  const node = poolNodeOf(cluster, pool, host);
  const replaced = clusterAnnotations.replaceIdentity.valueIn(cluster);
  if (replaced?.pool !== pool.name || replaced.host !== host) return node;
  const annotations = { [LOSS_ANNOTATION]: replaced.id };
  return { ...node, metadata: { ...node.metadata, annotations } };
}

/**
 * A GarageNode that a user deletes stops without a drain, because it is expected back. If its Node
 * leaves the selector meanwhile, it is made once more from its role's tags, to be drained.
 */
function recreateUndrained(
  builder: PlanBuilder,
  cluster: GarageClusterResource,
  { report, nodeObjects }: Observation,
  wanted: readonly string[],
): PoolProblem[] {
  const names = new Set([...wanted, ...nodeObjects.map(({ node }) => node.metadata.name)]);
  return (report?.overview?.layout.roles ?? []).flatMap(({ tags }) => {
    const [poolName, host] = [POOL_TAG, HOST_TAG].map((prefix) =>
      tags.find((tag) => tag.startsWith(prefix))?.slice(prefix.length),
    );
    if (!poolName || !host || !tags.includes(clusterUidTagOf(cluster))) return [];
    const name = poolNodeNameOf(cluster, poolName, host);
    if (names.has(name) || !tags.includes(podNameOf(name))) return [];
    const pool = cluster.spec.storage?.nodeLocalPools?.find((each) => each.name === poolName);
    if (pool) builder.write(new AutoNode(newScope(), nodeOf(cluster, { pool, host })));
    const message = `Node ${host} still has a role in the pool ${poolName}; add that pool again, so that the node can be drained`;
    return pool ? [] : { reason: 'RoleWithoutNode', message };
  });
}
