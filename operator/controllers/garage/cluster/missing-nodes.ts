/**
 * Creates a GarageNode again if it was scaled away without a drain. That happens when a user deletes
 * an Auto node, which stops at once because it is expected back, and then lowers the replicas.
 * `plan.ts` calls this, and later passes delete and drain the new GarageNode like any surplus one.
 */
import { autoNodeOf } from '../../../../constructs/garage/auto-nodes.js';
import { AutoNode } from '../../../../constructs/garage/garage.js';
import { isAuto, NODE } from '../../../../crds/garage/index.js';
import { newScope } from '../common.js';
import { freshCopyOf } from './cycle/auto-nodes.js';
import { originalNameOf } from './cycle/names.js';
import { clusterUidTagOf, type LayoutContext } from './members.js';

/** @param wanted The names of the GarageNodes that the spec asks for, which are created anyway. */
export function recreateUndrainedNodes(
  { builder, cluster, members, overview }: LayoutContext,
  wanted: ReadonlySet<string>,
): void {
  if (!isAuto(cluster.spec, 'storage')) return;
  // A cluster's name has no dot, so it needs no escaping.
  const autoName = new RegExp(`^${cluster.metadata.name}-storage-(\\d+)$`);
  // The UID tells this cluster's roles from those of another site that uses the same names.
  const unclaimedRoles = overview.layout.roles.filter(
    ({ id, tags }) =>
      tags.includes(clusterUidTagOf(cluster)) &&
      !members.some((member) => member.id === id || member.lostId === id),
  );
  for (const { tags } of unclaimedRoles) {
    // A role is tagged with the name of its pod.
    const name = /^(.*)-0$/.exec(tags.at(-1) ?? '')?.[1] ?? '';
    const ordinal = autoName.exec(originalNameOf(name))?.[1];
    if (ordinal === undefined) continue;
    const original = autoNodeOf(cluster, 'storage', Number(ordinal));
    const node = name === original.metadata.name ? original : freshCopyOf(original, name);
    const exists = builder.live(NODE, name) ?? members.find((member) => member.name === name);
    if (!exists && !wanted.has(name)) builder.write(new AutoNode(newScope(), node));
  }
}
