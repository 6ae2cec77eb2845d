/**
 * Refuses fields where they could have no effect. Earlier releases admitted and ignored them, so a
 * stored resource that has one is still reconciled and can be edited.
 */
import type { Resource } from '../object.js';
import { ratcheted } from '../schema/ratchet.js';
import { forbidden } from '../schema/rules.js';
import type { GarageBucketSpec } from './bucket-spec.js';
import type { GarageClusterSpec } from './cluster-spec.js';
import type { GarageNodeSpec } from './node-spec.js';
import { hasTiers } from './sites.js';

export const handleHasNoPods = ratcheted<Resource<GarageClusterSpec>>({}, function* ({ spec }) {
  if (!spec.connectTo || hasTiers(spec)) return;
  const advice = 'set this where the nodes are run';
  if (spec.monitoring?.enabled)
    yield forbidden(['spec', 'monitoring', 'enabled'], `a handle has no pods to scrape; ${advice}`);
  if (Object.keys(spec.workers ?? {}).length > 0)
    yield forbidden(['spec', 'workers'], `a handle has no workers to tune; ${advice}`);
});

export const capacityNeedsData = ratcheted<Resource<GarageNodeSpec>>({}, function* ({ spec }) {
  if (spec.gateway && spec.capacity !== undefined)
    yield forbidden(['spec', 'capacity'], 'a gateway stores no data; remove this');
  for (const volume of ['metadata', 'data'] as const) {
    if (spec.storage?.[volume]?.capacity === undefined) continue;
    yield forbidden(['spec', 'storage', volume, 'capacity'], 'applies only in dataPaths');
  }
});

export const ingressNeedsService = ratcheted<Resource<GarageBucketSpec>>({}, function* ({ spec }) {
  const { ingress, backendRef } = spec.websiteExposure ?? {};
  const { kind = '', group = '' } = (ingress && backendRef) ?? {};
  const at = ['spec', 'websiteExposure', 'backendRef'];
  const message = 'the backend of an Ingress must be a Service; use websiteExposure.gateway';
  if (!['', 'Service'].includes(kind)) yield forbidden([...at, 'kind'], message);
  if (!['', 'core'].includes(group)) yield forbidden([...at, 'group'], message);
});
