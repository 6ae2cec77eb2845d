/** Plans the operations that an annotation on a GarageNode requests of that one node. */
import { type GarageNodeResource, NODE } from '../../../../crds/garage/index.js';
import type { PlanBuilder, Reader } from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import type { ActionResults } from '../common.js';
import { NODE_OPERATIONS, type NodesTarget } from '../operations/nodes.js';
import { type NoTarget, planOperations } from '../operations/plan.js';
import { apiOf, type Pod } from '../pods.js';

interface NodeOperationsContext {
  readonly api?: AdminApi;
  readonly results: ActionResults;
  readonly suspended: boolean;
  readonly now: Date;
}

/** Finding the API may open a port-forward, so that is done only for a node with a request. */
export async function apiForOperations(
  reader: Reader,
  node: GarageNodeResource,
  pod: Pod | undefined,
): Promise<AdminApi | undefined> {
  const isRequested = NODE_OPERATIONS.some(({ annotation }) => annotation.valueIn(node));
  return isRequested && pod ? apiOf(reader, pod) : undefined;
}

export function planNodeOperations(
  builder: PlanBuilder<GarageNodeResource>,
  context: NodeOperationsContext,
): void {
  const target = targetOf(builder.resource, context);
  planOperations(builder, { ...context, kind: NODE, operations: NODE_OPERATIONS, target });
}

function targetOf(
  { metadata, spec }: GarageNodeResource,
  { api, suspended }: NodeOperationsContext,
): NodesTarget | NoTarget {
  if (spec.external) return { refusal: 'an external node has no pod; annotate its GarageCluster' };
  if (suspended) return { waitingFor: 'maintenance.suspended is set' };
  if (!api) return { waitingFor: 'the pod is not running' };
  return { api, nodes: [{ id: 'self', name: metadata.name }] };
}
