/** Finds what the operations of a GarageCluster act on, for a cluster with nodes and for a handle. */
import {
  CLUSTER,
  clusterAnnotations,
  type GarageClusterResource,
  isFollower,
} from '../../../../crds/garage/index.js';
import type { PlanBuilder } from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import type { ActionResults } from '../common.js';
import { LAYOUT_OPERATIONS, type LayoutTarget } from '../operations/layout.js';
import { NODE_OPERATIONS, type NodesTarget } from '../operations/nodes.js';
import type { Operation } from '../operations/operation.js';
import { type NoTarget, planOperations } from '../operations/plan.js';
import { purgeBlocks, purgedBlocksOf, type PurgeTarget } from '../operations/purge.js';
import { isLayoutWriter } from './sites/election.js';
import { type LayoutContext, NODE_ID_ANNOTATION } from './members.js';
import type { Overview } from './report.js';
import { desiredLayoutOf, shortfallOf } from './layout/roles.js';
import { sitesRefusalOf } from './sites/conditions.js';

/** A snapshot comes first and the purge last, so that both can be requested together. */
const OPERATIONS: readonly Operation<NodesTarget & LayoutTarget & PurgeTarget>[] = [
  ...NODE_OPERATIONS,
  ...LAYOUT_OPERATIONS,
  purgeBlocks,
];

export type ClusterTarget = NodesTarget & Pick<LayoutTarget, 'notWriter' | 'firstLayout'>;

export function planClusterOperations(
  builder: PlanBuilder<GarageClusterResource>,
  found: ClusterTarget | NoTarget,
  { results, now }: { readonly results: ActionResults; readonly now: Date },
): void {
  const cluster = builder.resource;
  const options = {
    purgedBlocks: purgedBlocksOf(cluster),
    allowMissingData: clusterAnnotations.allowMissingData.valueIn(cluster) === true,
    ...(isFollower(cluster.spec) && {
      notWriter:
        'layoutManagement.siteRole is Follower, so only the writing site changes the layout',
    }),
  };
  const target = cluster.spec.maintenance?.suspended
    ? { waitingFor: 'maintenance.suspended is set' }
    : { ...found, ...options };
  const ended = planOperations(builder, {
    kind: CLUSTER,
    operations: OPERATIONS,
    target,
    results,
    now,
  });
  builder.status.purgedBlocks = purgedBlocksOf(cluster, ended);
}

/** The nodes of other sites are left out, because each site looks after its own. */
export function targetOfMembers(context: LayoutContext | undefined): ClusterTarget | NoTarget {
  if (!context) return { waitingFor: 'no node answers, or a factor migration is under way' };
  const { api, members, overview } = context;
  return {
    api,
    nodes: members.flatMap(({ id, name, role, report, frozen }) =>
      id && !frozen && (role ?? report) ? { id, name } : [],
    ),
    firstLayout: overview.layout.version === 0 ? firstLayoutOf(context) : undefined,
    notWriter: isLayoutWriter(context)
      ? sitesRefusalOf(context)?.message
      : 'another site applies the layouts; the condition LayoutWriter names it',
  };
}

/** A handle stands for the whole of a Garage, so it acts on every node that has a role. */
export function targetOfHandle(
  { spec }: GarageClusterResource,
  api: AdminApi | undefined,
  overview: Overview | undefined,
): ClusterTarget | NoTarget {
  const inner = spec.connectTo?.clusterRef;
  if (inner) return { refusal: `annotate GarageCluster "${inner.name}", to which this one points` };
  if (!api || !overview) return { waitingFor: 'the admin API does not answer' };
  return { api, nodes: overview.layout.roles.map(({ id }) => ({ id, name: id.slice(0, 16) })) };
}

function firstLayoutOf(context: LayoutContext): LayoutTarget['firstLayout'] {
  const { cluster, members } = context;
  // A node with an empty disk reports no layout too, and a second first layout would split the cluster.
  const hadLayout =
    cluster.status?.replicationFactor !== undefined ||
    members.some(({ node }) => node.metadata.annotations?.[NODE_ID_ANNOTATION]);
  if (hadLayout) return { refusal: 'the cluster had a layout, and no node that has it answers' };
  const { version, roles, parameters, resultingRoles } = desiredLayoutOf(context);
  const shortfall = shortfallOf(cluster, resultingRoles);
  if (shortfall) return { refusal: `too few nodes are up: ${shortfall.message}` };
  return { version, roles, parameters };
}
