/**
 * Decides whether a handle may send its token to its endpoint. A handle's spec names both, so without
 * this check its writer could have any Secret of the namespace sent to a server of their own.
 * `connection.ts` checks it for every call that goes through a handle.
 */
import {
  ADMIN_ENDPOINTS_ANNOTATION,
  type GarageClusterResource,
} from '../../../crds/garage/index.js';
import type { KubeObject } from '../../../crds/object.js';
import { conditionOf } from '../../sdk/index.js';

export const HANDLE_READY = 'ManagementHandleReady';

/** A handle has one of these reasons only after it has called its endpoint. */
const CALLED_REASONS = ['Answering', 'NoAnswer'];

/** Returns a message if no token from this Secret may be sent to the endpoint. */
export function endpointRefusalOf(endpoint: string, { metadata }: KubeObject): string | undefined {
  const normalize = (url: string) => url.trim().replace(/\/$/, '');
  const allowed = metadata.annotations?.[ADMIN_ENDPOINTS_ANNOTATION]?.split(',') ?? [];
  if (allowed.map(normalize).includes(normalize(endpoint))) return undefined;
  return `Secret "${metadata.name}" does not allow its token to be sent to ${endpoint}; if that is your Garage, list it in the Secret's annotation ${ADMIN_ENDPOINTS_ANNOTATION}`;
}

/** Returns a message if the handle may not send a token from this Secret. */
export function tokenRefusalOf(
  handle: GarageClusterResource,
  secret: KubeObject,
): string | undefined {
  if (tokenExemptionOf(handle)) return undefined;
  return endpointRefusalOf(handle.spec.connectTo?.adminApiEndpoint ?? '', secret);
}

/**
 * Returns the value of `status.tokenExemption`. A handle that an earlier release already served needs
 * no annotation for as long as it keeps its endpoint and its token's Secret and key. Only such a handle
 * has a status without this field, because every plan stores it, if only as an empty string.
 */
export function tokenExemptionOf(handle: GarageClusterResource): string {
  const { clusterRef, adminApiEndpoint, adminTokenSecretRef: ref } = handle.spec.connectTo ?? {};
  if (clusterRef || !adminApiEndpoint || !ref) return '';
  const current = `${ref.name ?? ''}/${ref.key} to ${adminApiEndpoint}`;
  const stored = handle.status?.tokenExemption;
  const isExempt = stored === undefined ? hasCalledEndpoint(handle) : stored === current;
  return isExempt ? current : '';
}

function hasCalledEndpoint(handle: GarageClusterResource): boolean {
  const { reason = '', observedGeneration } = conditionOf(handle, HANDLE_READY) ?? {};
  return CALLED_REASONS.includes(reason) && observedGeneration === handle.metadata.generation;
}
