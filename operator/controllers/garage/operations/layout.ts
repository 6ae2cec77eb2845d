/**
 * The operations on a cluster's peers and layout. Each reads the layout again before it acts, because
 * the report that the plan was made from may be seconds old.
 */
import { clusterAnnotations } from '../../../../crds/garage/index.js';
import { type AdminApi, AdminError } from '../admin/api.js';
import type { ClusterStatus, Layout, LayoutHistory } from '../admin/types.js';
import { storageIdsOf } from '../cluster/report.js';
import type { LayoutChange } from '../cluster/layout/staging.js';
import { type Operation, RefusalError, type Target } from './operation.js';

export interface LayoutTarget extends Target {
  /** Why this GarageCluster may not write the layout. */
  readonly notWriter?: string;
  /** The first layout with the nodes that are up, or why there must be none. A handle has neither. */
  readonly firstLayout?: LayoutChange | { readonly refusal: string };
  readonly allowMissingData: boolean;
}

function layoutToWrite({ api, notWriter }: LayoutTarget): Promise<Layout> {
  if (notWriter) throw new RefusalError(notWriter);
  return api.get<Layout>('GetClusterLayout');
}

function countStaged({ stagedRoleChanges, stagedParameters }: Layout): number {
  return stagedRoleChanges.length + (stagedParameters ? 1 : 0);
}

function shortIds(ids: readonly string[]): string {
  return ids.map((id) => id.slice(0, 16)).join(', ');
}

const connectNodes: Operation<LayoutTarget, string[]> = {
  type: 'ConnectNodes',
  annotation: clusterAnnotations.connectNodes,
  async run({ api }, peers) {
    const answers = await api.post<{ error?: string | null }[]>('ConnectClusterNodes', peers);
    const errors = peers.flatMap((peer, index) => {
      const error = answers[index]?.error;
      return error ? `${peer}: ${error}` : [];
    });
    const summary = `connected to ${peers.length - errors.length} of ${peers.length} nodes`;
    if (errors.length > 0) throw new AdminError(`${summary}; ${errors.join('; ')}`);
    return summary;
  },
};

const revertLayout: Operation<LayoutTarget, boolean> = {
  type: 'RevertLayout',
  annotation: clusterAnnotations.revertLayout,
  async run(target) {
    const staged = countStaged(await layoutToWrite(target));
    await target.api.post('RevertClusterLayout');
    return `staged changes that were dropped: ${staged}`;
  },
};

const forceLayoutApply: Operation<LayoutTarget, boolean> = {
  type: 'ForceLayoutApply',
  annotation: clusterAnnotations.forceLayoutApply,
  async run(target) {
    const { api } = target;
    const layout = await withFirstRoles(target, await layoutToWrite(target));
    if (countStaged(layout) === 0) throw new RefusalError('no change to the layout is staged');
    const losingData = layout.stagedRoleChanges
      .filter((change) => 'remove' in change || change.capacity === null)
      .map(({ id }) => id)
      .filter((id) => storageIdsOf(layout).includes(id));
    if (losingData.length > 0) {
      throw new RefusalError(
        `the staged changes take the storage role from ${shortIds(losingData)} without a drain; drain the GarageNode, or run "garage layout apply" yourself`,
      );
    }
    const { error } = await api.post<{ error?: string }>('PreviewClusterLayoutChanges');
    if (error) throw new AdminError(`Garage cannot make this layout: ${error}`);
    await api.post('ApplyClusterLayout', { version: layout.version + 1 });
    return `layout ${layout.version + 1} was applied`;
  },
};

/** The operator stages nothing while the first layout waits for a node, so this does it. */
async function withFirstRoles({ api, firstLayout }: LayoutTarget, layout: Layout): Promise<Layout> {
  if (layout.version > 0 || !firstLayout) return layout;
  if ('refusal' in firstLayout) throw new RefusalError(firstLayout.refusal);
  const { roles, parameters } = firstLayout;
  return api.post<Layout>('UpdateClusterLayout', { roles, parameters });
}

const skipDeadNodes: Operation<LayoutTarget, boolean> = {
  type: 'SkipDeadNodes',
  annotation: clusterAnnotations.skipDeadNodes,
  option: clusterAnnotations.allowMissingData,
  async run(target) {
    const { api, allowMissingData } = target;
    const { version } = await layoutToWrite(target);
    if (!(await isMovingData(api))) throw new RefusalError('no change to the layout is under way');
    const { nodes } = await api.get<ClusterStatus>('GetClusterStatus');
    const dead = nodes.filter(({ isUp }) => !isUp).map(({ id }) => id);
    // With `allowMissingData`, Garage would end a healthy move early and so lose data.
    if (dead.length === 0) throw new RefusalError('every node is up, so none can be skipped');
    await api.post('ClusterLayoutSkipDeadNodes', { version, allowMissingData });
    const caveat = allowMissingData ? ', even if data is missing' : '';
    return `layout ${version} no longer waits for ${shortIds(dead)}${caveat}`;
  },
};

async function isMovingData(api: AdminApi): Promise<boolean> {
  const { versions } = await api.get<LayoutHistory>('GetClusterLayoutHistory');
  return versions.some(({ status }) => status === 'Draining');
}

export const LAYOUT_OPERATIONS: readonly Operation<LayoutTarget>[] = [
  connectNodes,
  revertLayout,
  forceLayoutApply,
  skipDeadNodes,
];
