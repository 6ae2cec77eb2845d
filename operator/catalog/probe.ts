import { CollisionProbe } from '../../constructs/catalog/children.js';
import { rowOf, type Cloud, type KorcObject } from '../../crds/catalog/index.js';
import type { OrderDraft } from './draft.js';
import { foundNothing, isAvailable, report, terminalError, titleOf } from './korc-state.js';
import { precedes, rivalsAmong } from './rivals.js';
import { unlatch } from './unlatch.js';

const PROBING = 'ProbingForCollision';

/**
 * Whether the order may create its managed Service now.
 *
 * The verdict is read from the live probe and stored nowhere, so no restart can make it stale. The
 * probe is also the order's claim: it stays until the Service exists, and no order goes ahead while
 * it sees another's probe or Service. One watch delivers all of these in order, so of two orders at
 * least one sees the other.
 */
export function rowIsFree(draft: OrderDraft, cloud: Cloud): boolean {
  const row = rowOf(draft.resource);
  const title = `the ${row.type} service "${row.name}"`;
  const wanted = new CollisionProbe(draft.chart, { order: draft.order, cloud });
  const probe = draft.liveOf(wanted);
  const { holder, contenders } = rivalsAmong(draft.observed.strangers, row, cloud);
  const collision = (cause: string): false =>
    draft.refuse('ServiceCollision', `${title} ${cause}; it is never taken over`);
  const yieldTo = (rival: KorcObject): false =>
    draft.refuse(PROBING, `another order is probing for ${title}, with ${titleOf(rival)}`);

  // Without a probe now, the order gets a fresh verdict once the other has gone.
  if (holder) {
    draft.drop(probe);
    return collision(`belongs to ${titleOf(holder)}`);
  }
  const ahead = contenders.find((rival) => !probe || (!probe.status?.id && precedes(rival, probe)));
  if (ahead) {
    draft.drop(probe);
    return yieldTo(ahead);
  }
  // The row that it had found is gone, and K-ORC will not look for another.
  if (probe?.status?.id && terminalError(probe)) {
    draft.drop(probe);
    return draft.refuse(PROBING, report(probe));
  }

  if (!draft.namesAreFree(wanted)) return false;
  if (!draft.write(wanted) || !probe) {
    return draft.awaitWrite(PROBING, `asking Keystone whether it has ${title}`);
  }
  if (isAvailable(probe)) return collision('is in the catalog, and this entry did not create it');
  if (!foundNothing(probe)) return unlatch(draft, [probe]) && draft.refuse(PROBING, report(probe));
  return contenders[0] ? yieldTo(contenders[0]) : true;
}
