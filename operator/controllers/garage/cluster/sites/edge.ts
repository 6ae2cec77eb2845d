/**
 * What sets apart a GarageCluster that has `connectTo` and nodes. It is planned like one with
 * storage, but its nodes are gateways or external, and join the layout of the other cluster.
 */
import {
  factorOf,
  type GarageClusterResource,
  type GarageNodeResource,
  hasTiers,
  NODE,
} from '../../../../../crds/garage/index.js';
import { isOfKind, type ReconcileContext } from '../../../../sdk/index.js';
import type { AdminApi } from '../../admin/api.js';
import { NODE_ID_ANNOTATION, type NodeObjects } from '../members.js';
import type { ObservedSite } from './report.js';

/** In a report, this is the name of the other cluster's admin API. No GarageNode can have it. */
export const CONNECT_TO = 'connectTo';

function holdsData({ spec }: GarageNodeResource): boolean {
  return !spec.gateway && !spec.external;
}

export function canBelongTo({ spec }: GarageClusterResource, node: GarageNodeResource): boolean {
  return spec.storage !== undefined || !holdsData(node);
}

/** Whether a GarageCluster has nodes to plan, which even a handle does once a GarageNode names it. */
export async function hasNodes(
  cluster: GarageClusterResource,
  context: ReconcileContext,
): Promise<boolean> {
  if (cluster.spec.storage) return true;
  const nodes = (await context.cluster(undefined)).list<GarageNodeResource>(
    NODE,
    ({ spec }) => spec.clusterRef.name === cluster.metadata.name,
  );
  // Without webhooks, a cluster's storage can be edited away. A handle's plan keeps all its nodes.
  const hadStorage = nodes
    .filter(holdsData)
    .some(
      ({ metadata }) =>
        Boolean(metadata.annotations?.[NODE_ID_ANNOTATION]) ||
        context.children.all.some(
          (child) => isOfKind(child, NODE) && child.metadata.name === metadata.name,
        ),
    );
  return !hadStorage && (hasTiers(cluster.spec) || !nodes.every(holdsData));
}

/** Returns the other cluster's admin API once it is known to have our factor. */
export function compatibleApiOf(
  { spec }: GarageClusterResource,
  [site]: readonly ObservedSite[],
): AdminApi | undefined {
  const report = site?.answer && 'report' in site.answer ? site.answer.report : undefined;
  return spec.connectTo && report?.factor === factorOf(spec) ? site?.apis[0] : undefined;
}

/** With no pod of ours to ask and none to come, roles are read and written through the other cluster. */
export function standInApiOf(
  cluster: GarageClusterResource,
  nodeObjects: readonly NodeObjects[],
  sites: readonly ObservedSite[],
): AdminApi | undefined {
  if (nodeObjects.some(({ api }) => api)) return undefined;
  const expectsPod =
    Boolean(cluster.spec.gateway?.replicas) ||
    nodeObjects.some(({ node }) => !node.spec.external && !node.metadata.deletionTimestamp);
  return expectsPod && !cluster.metadata.deletionTimestamp
    ? undefined
    : compatibleApiOf(cluster, sites);
}
