import type { KubeObject, Resource } from '../../crds/object.js';
import { absentIfNotFound } from '../../stacks/api/errors.js';
import { Habitat } from '../../stacks/habitat.js';
import {
  hasOwnerReference,
  lacksOwnerReference,
  orphanPatch,
  type Owner,
} from '../../stacks/ownership.js';
import { ClusterUnavailableError } from '../cluster/cluster.js';
import type { Parenthood } from '../controller.js';
import { PAUSE } from './converge.js';
import { type Pass, soonest } from './pass.js';

/** Asks for `--cascade=orphan` where children have no owner reference to show it. */
const ORPHAN_ANNOTATION = 'glance-operator/orphan';

/** One pass over a resource that is being deleted. */
export async function tearDown(pass: Pass): Promise<number | undefined> {
  const { parent } = pass.controller;
  if (!parent || heldFinalizers(pass, parent).length === 0) return undefined;
  try {
    return await removeChildren(pass, parent);
  } catch (error) {
    const unresolved = error instanceof ClusterUnavailableError && !error.registered;
    pass.memory.unresolvedSince = unresolved
      ? (pass.memory.unresolvedSince ?? Date.now())
      : undefined;
    if (!unresolved || !patienceHasRunOut(pass)) throw error;
    await pass.record(
      heldFinalizers(pass, parent).map((finalizer) => ({
        type: 'Warning',
        reason: 'RemoteChildrenAbandoned',
        message: `${finalizer} was released and the children stay, because ${error.message}`,
      })),
    );
    return letGo(pass, parent);
  }
}

async function removeChildren(pass: Pass, parent: Parenthood<Resource>) {
  const owner = pass.owner(parent);
  const view = await pass.cluster(parent.clusterOf(pass.resource));
  const habitat = new Habitat(view.client, parent.owns);
  // So that a change to a child wakes a deletion that is being held.
  await view.childrenOf(owner, parent.owns);
  const children = await habitat.children(owner);

  if (wasOrphaned(pass, owner, children)) {
    // A run that was under way may have put some references back.
    const referring = children.filter((child) => hasOwnerReference(child, owner));
    await Promise.all(referring.map((child) => habitat.mark(child, orphanPatch(child, owner))));
    return letGo(pass, parent);
  }
  if (pass.paused && children.length > 0) {
    await pass.writeStatus({ conditions: [PAUSE] });
    return undefined;
  }

  const live = [...(await habitat.read(children)).values()];
  const plan = await parent.planDeletion(pass.resource, live, pass);
  pass.memory.probes.stopUnasked();
  if (plan.conditions) await pass.writeStatus({ ...plan, conditions: plan.conditions });
  await pass.recordOnce(plan.events);
  const afterActions = await pass.act(plan.actions ?? [], view);
  if (plan.hold) return soonest(afterActions, plan.recheckAfterMs);
  if (children.length === 0) return letGo(pass, parent);

  const { refusals } = await pass.services.engine.destroy(owner, habitat, children);
  const causes = [...refusals].map(([id, reason]) => `${id} cannot be deleted: ${reason}`);
  if (causes.length > 0) throw new Error(causes.join('; '));
  return 0;
}

/** The `orphan` finalizer may be gone before we look, but what it did to the children is not. */
function wasOrphaned(pass: Pass, owner: Owner, children: readonly KubeObject[]): boolean {
  return (
    pass.isAnnotated(ORPHAN_ANNOTATION) ||
    (pass.resource.metadata.finalizers ?? []).includes('orphan') ||
    children.some((child) => lacksOwnerReference(child, owner))
  );
}

/** Counted in this process too, so that a restart never abandons a cluster that it has yet to find. */
function patienceHasRunOut({ resource, memory, services }: Pass): boolean {
  const deleted = Date.parse(resource.metadata.deletionTimestamp ?? '');
  return (
    Date.now() - Math.max(deleted, memory.unresolvedSince ?? Infinity) >= services.abandonAfterMs
  );
}

async function letGo(pass: Pass, parent: Parenthood<Resource>): Promise<undefined> {
  await pass.services.engine.forget(pass.memory);
  const ours = heldFinalizers(pass, parent);
  const others = (pass.resource.metadata.finalizers ?? []).filter((each) => !ours.includes(each));
  await pass.writeMetadata(others).catch(absentIfNotFound);
  return undefined;
}

function heldFinalizers({ resource }: Pass, parent: Parenthood<Resource>): string[] {
  return parent.finalizers(resource).filter((each) => resource.metadata.finalizers?.includes(each));
}
