import { admit } from '../../../constructs/admit.js';
import { garageClusterKind, garageNodeKind } from '../../../crds/garage/index.js';

export const STORAGE = { metadata: { size: '1Gi' }, data: { size: '10Gi' } };
export const clusterRef = { name: 'garage' };

export function manifest({ apiVersion, kind }, spec: object, name = 'garage', namespace?: string) {
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) }, spec };
}

/** Returns an admitted GarageCluster, with its defaults. */
export function cluster(spec = {}) {
  const storage = { ...STORAGE, ...spec.storage };
  return admit(
    garageClusterKind,
    manifest(garageClusterKind, { ...spec, storage }, 'garage', 'store'),
  );
}

export function node(spec = {}, name = 'manual') {
  const whole = { clusterRef, zone: 'a', capacity: '10Gi', storage: STORAGE, ...spec };
  return admit(garageNodeKind, manifest(garageNodeKind, whole, name, 'store'));
}

/** A node-local pool that selects the Nodes with its name in the label `pool`. */
export function pool(name = 'fast', fields = {}) {
  return {
    name,
    selector: { matchLabels: { pool: name } },
    capacity: '100Gi',
    metadata: { hostPath: `/srv/${name}/metadata` },
    data: { hostPath: `/srv/${name}/data` },
    ...fields,
  };
}
