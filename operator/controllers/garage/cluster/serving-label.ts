import { activeMigrationOf, SERVING_LABEL } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import type { Action } from '../../../sdk/index.js';
import { action } from '../common.js';
import type { LayoutContext } from './members.js';
import { holdsTraffic } from './migration/state.js';
import { isDraining } from './report.js';

/**
 * Sets the label by which the Services select pods. A node checks S3 keys against its own tables,
 * which it has only while it has a role. A node that is joining, is leaving or has lost its disk
 * would refuse every key, so it gets no traffic.
 */
export function updateServingLabels(
  { cluster, members, overview }: LayoutContext,
  losingRoles: ReadonlySet<string>,
): Action[] {
  // Other sites must reach a new cluster's admin API before its first layout. An edge gateway has no
  // such callers, and may wait for its role for a long time.
  const awaitsFirstLayout = overview.layout.version === 0 && !cluster.spec.connectTo;
  if (awaitsFirstLayout || holdsTraffic(activeMigrationOf(cluster))) return [];
  return members.flatMap(({ pod, role, unexpectedId, frozen }) => {
    if (!pod || frozen || pod.metadata.deletionTimestamp) return [];
    const current = pod.metadata.labels?.[SERVING_LABEL];
    const isReceivingTables = current === 'false' && isDraining(overview);
    const serving = String(
      role !== undefined && !unexpectedId && !losingRoles.has(role.id) && !isReceivingTables,
    );
    if (current === serving) return [];
    const patch = { metadata: { labels: { [SERVING_LABEL]: serving } } };
    return action(`label ${pod.metadata.name} ${serving}`, (client) =>
      client.patch(kinds.Pod, pod, patch),
    );
  });
}
