import {
  disksOf,
  type GarageClusterResource,
  type GarageClusterSpec,
  type GarageNodeResource,
  type GarageNodeSpec,
  hasTiers,
  isAuto,
  NODE,
  type Tier,
  type TierVolume,
  type Volume,
} from '../../crds/garage/index.js';
import { quantityToBytes } from '../../crds/values/quantity.js';
import { unlessEmpty } from './config.js';
import { metadataOf } from './names.js';
import { DEFAULT_SIZE } from './volumes.js';

const DEFAULT_CAPACITY = '10Gi';

export const TIERS = ['storage', 'gateway'] as const;

/**
 * Returns the GarageNodes of a cluster's `Auto` tiers. They get no copy of the tier's pod fields,
 * because a node inherits those when it is rendered.
 */
export function autoNodesOf(cluster: GarageClusterResource): GarageNodeResource[] {
  const { spec } = cluster;
  return TIERS.filter((tier) => hasTiers(spec) && isAuto(spec, tier)).flatMap((tier) =>
    Array.from({ length: spec[tier]?.replicas ?? 0 }, (_, ordinal) =>
      autoNodeOf(cluster, tier, ordinal),
    ),
  );
}

export function autoNodeOf(
  cluster: GarageClusterResource,
  tier: Tier,
  ordinal: number,
): GarageNodeResource {
  return {
    apiVersion: NODE.apiVersion,
    kind: NODE.kind,
    metadata: metadataOf(cluster, `-${tier}-${ordinal}`, tier),
    spec: nodeSpecOf(cluster, tier, ordinal),
  };
}

function nodeSpecOf(
  { metadata, spec }: GarageClusterResource,
  tier: Tier,
  ordinal: number,
): GarageNodeSpec {
  const rpcPublicAddr = spec[tier]?.rpcPublicAddr?.replaceAll('{ordinal}', String(ordinal));
  const common = {
    clusterRef: { name: metadata.name },
    zone: unlessEmpty(spec.zone) ?? 'default',
    ...(spec.zoneFrom && { zoneFrom: spec.zoneFrom }),
    ...(rpcPublicAddr && { network: { rpcPublicAddr } }),
  };
  const volume = volumeOf(spec[tier]?.metadata);
  // The size of an EmptyDir is a limit at which the pod is evicted, so it has no default.
  const storage = {
    metadata: volume.type === 'EmptyDir' ? volume : { size: DEFAULT_SIZE[tier], ...volume },
  };
  if (tier === 'gateway') return { ...common, gateway: true, storage };
  const dataPaths = disksOf(spec.storage?.data);
  const data = dataPaths.length > 0 ? { dataPaths } : { data: volumeOf(spec.storage?.data) };
  return { ...common, capacity: capacityOf(spec), storage: { ...storage, ...data } };
}

function volumeOf(volume: TierVolume | undefined): Volume {
  const { paths, volumeClaimTemplateSpec, ...rest } = { ...volume };
  return rest;
}

function capacityOf({ storage }: GarageClusterSpec): string {
  const { size, paths = [] } = storage?.data ?? {};
  const writable = paths.filter(({ readOnly }) => !readOnly);
  const sizes = writable.map(({ capacity, volume }) => capacity ?? volume?.size ?? 0);
  const [first = DEFAULT_CAPACITY, ...others] = size ? [size] : sizes;
  const reserve = storage?.capacityReservePercent ?? 0;
  if (others.length === 0 && reserve === 0) return String(first);
  const total = [first, ...others].reduce((sum, each) => sum + quantityToBytes(each), 0n);
  return String((total * BigInt(100 - reserve)) / 100n);
}
