/** Verifies every storage node of the layout at once, for a drain, a cycle or a factor migration. */
import type { Evidence } from '../../../../../crds/garage/index.js';
import { displayNamesOf, type LayoutContext } from '../members.js';
import { isDraining, isUp, storageIdsOf } from '../report.js';
import { type Progress, verify } from './verify.js';

/** The evidence is absent while the verification cannot begin. */
export type LayoutProgress = Omit<Progress, 'evidence'> & { readonly evidence?: Evidence };

/** @param subject What the verification is for. A new subject or a new layout starts it again. */
export function verifyLayout(
  context: LayoutContext,
  subject: unknown,
  stored: Partial<Evidence> | undefined,
): LayoutProgress {
  const { overview, members } = context;
  const { version } = overview.layout;
  // A node with an empty disk reports layout 0, which does not show which nodes hold data.
  if (version === 0) return { message: 'no node that answers has a layout' };
  const ids = storageIdsOf(overview.layout);
  // A table sync that cannot reach a node still succeeds, so its evidence is dropped here.
  const down = ids.filter((id) => !isUp(overview, id));
  if (down.length > 0)
    return { message: `${displayNamesOf(members, down)} must be up to take over the data` };
  if (isDraining(overview)) return { message: `Garage is moving its tables to layout ${version}` };
  const request = { subject: [subject, version], tableNodeIds: ids, blockNodeIds: ids };
  return verify(context, request, stored);
}
