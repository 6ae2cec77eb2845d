import { kinds } from '../../crds/kinds.js';
import type { SiteModel } from '../../crds/site/index.js';
import { compareQuantities } from '../../crds/values/quantity.js';
import type { Draft } from '../draft.js';
import { type Claim, conditions } from './objects.js';
import type { Observation } from './observe.js';

export const GROW = 'grow the claim';

/** Brings the claim up to the quota where it can, and never down. Returns whether the two agree. */
export function applyQuota(draft: Draft, site: SiteModel, observed: Observation): boolean {
  const type = conditions.quota;
  const wanted = `${site.quota}Gi`;
  const claim = draft.live<Claim>(kinds.PersistentVolumeClaim, site.id);
  if (!claim) return draft.fail(type, 'WaitingForClaim', `the claim ${site.id} does not exist yet`);

  const requested = claim.spec.resources.requests.storage;
  const excess = compareQuantities(requested, wanted);
  if (excess > 0) {
    const message = `the claim stays at ${requested}, above the quota of ${wanted}: a claim never shrinks`;
    return draft.warn(type, 'ClaimNeverShrinks', message);
  }
  if (excess < 0) return grow(draft, claim, wanted, observed);
  const capacity = claim.status?.capacity?.storage;
  return capacity && compareQuantities(capacity, wanted) < 0
    ? draft.fail(type, 'Growing', `the volume has ${capacity} of the ${wanted} requested`)
    : draft.pass(type, 'Applied', `the claim requests ${wanted}`);
}

function grow(draft: Draft, claim: Claim, storage: string, { settings, results }: Observation) {
  const type = conditions.quota;
  const stays = `the claim stays at ${claim.spec.resources.requests.storage}`;
  if (!settings.kubernetes.storage_expansion_supported) {
    const message = `${stays}, as the platform's storage_expansion_supported is false`;
    return draft.warn(type, 'ExpansionUnsupported', message);
  }
  if (claim.status?.phase !== 'Bound') {
    return draft.fail(type, 'WaitingForClaim', `${stays} until it is bound to a volume`);
  }
  const spec = { resources: { requests: { storage } } };
  draft.actions.push({
    id: GROW,
    run: async (client) => {
      await client.amend(kinds.PersistentVolumeClaim, claim, { spec });
    },
  });
  const error = results.get(GROW)?.error;
  return error
    ? draft.warn(type, 'ExpansionRefused', `${stays}: ${error}`)
    : draft.fail(type, 'Growing', `asking for ${storage}`);
}
