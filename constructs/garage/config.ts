/**
 * Renders `garage.toml` and the ConfigMap that holds it. The nodes of a cluster share one
 * ConfigMap, and a node gets its own only if its file would differ.
 */
import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { stringify } from 'smol-toml';
import {
  factorOf,
  type GarageClusterResource,
  type GarageClusterSpec,
  type GarageNodeResource,
  PATHS,
  portsOf,
} from '../../crds/garage/index.js';
import { durationToMillis } from '../../crds/values/duration.js';
import { type Quantity, quantityToBytes } from '../../crds/values/quantity.js';
import { DELETED_BY_OPERATOR } from '../child.js';
import { sha256 } from '../config/hash.js';
import { discoverySettings } from './discovery.js';
import { durabilityOf } from './durability.js';
import { type ClusterProps, metadataOf, regionOf, webDomainOf } from './names.js';
import { advertisedAddressOf } from './public-address.js';
import { disksOfNode } from './volumes.js';

export const CONFIG_FILE = 'garage.toml';
export const CONFIG_VOLUME = 'config';

/**
 * Garage does not start unless each data folder has the marker file that it had before. An
 * `emptyDir` would lose the file with every pod, so this empty one is mounted into it.
 */
export const MARKER_FILE = 'garage-marker';

/**
 * Renders `garage.toml` for a node, or for all nodes that override nothing. It holds no secret unless
 * it is given `consulToken`.
 */
export function garageToml(
  cluster: GarageClusterResource,
  node?: GarageNodeResource,
  consulToken?: string,
): string {
  const { spec } = cluster;
  const durability = durabilityOf(cluster, node);
  return stringify({
    metadata_dir: PATHS.metadata,
    data_dir: dataDirOf(node),
    metadata_fsync: durability.metadataFsync,
    data_fsync: durability.dataFsync,
    metadata_snapshots_dir: durability.metadataSnapshotsDir,
    metadata_auto_snapshot_interval: durability.metadataAutoSnapshotInterval,
    replication_factor: factorOf(spec),
    consistency_mode: spec.replication?.consistencyMode,
    allow_world_readable_secrets: spec.security?.allowInsecureSecretPermissions,
    allow_punycode: spec.security?.allowPunycode,
    ...storeSettings(spec),
    ...rpcSettings(cluster, advertisedAddressOf(cluster, node)),
    ...apiSettings(cluster),
    ...discoverySettings({ cluster, node }, consulToken),
  });
}

function dataDirOf(node: GarageNodeResource | undefined) {
  if (!node || !(node.spec.hostPaths ?? node.spec.storage)?.dataPaths?.length) return PATHS.data;
  const [, ...disks] = disksOfNode(node);
  return disks.map(({ path, size, capacity = size, readOnly }) =>
    readOnly ? { path, read_only: true } : { path, capacity: String(quantityToBytes(capacity)) },
  );
}

function storeSettings({ database, blocks = {} }: GarageClusterSpec): object {
  const bytes = (size?: Quantity) => (size === undefined ? size : quantityToBytes(size));
  const level = blocks.compressionLevel;
  return {
    db_engine: database?.engine ?? 'lmdb',
    lmdb_map_size: bytes(database?.lmdbMapSize),
    fjall_block_cache_size: bytes(database?.fjallBlockCacheSize),
    block_size: bytes(blocks.size),
    block_ram_buffer_max: bytes(blocks.ramBufferMax),
    block_max_concurrent_reads: blocks.maxConcurrentReads,
    block_max_concurrent_writes_per_request: blocks.maxConcurrentWritesPerRequest,
    compression_level: level === undefined || level === 'none' ? level : Number(level),
    disable_scrub: blocks.disableScrub,
    use_local_tz: blocks.useLocalTZ,
  };
}

function rpcSettings(cluster: GarageClusterResource, publicAddress: string | undefined): object {
  const { spec } = cluster;
  const network = { ...spec.network };
  const joined = spec.connectTo?.bootstrapPeers;
  const millis = (text?: string) => text && Math.round(durationToMillis(text));
  return {
    rpc_bind_addr: bindAddressOf(cluster, portsOf(spec).rpc, network.rpcBindAddress),
    rpc_public_addr: publicAddress,
    rpc_public_addr_subnet: unlessEmpty(network.rpcPublicAddrSubnet),
    rpc_bind_outgoing: network.rpcBindOutgoing,
    rpc_ping_timeout_msec: millis(network.rpcPingTimeout),
    rpc_timeout_msec: millis(network.rpcTimeout),
    bootstrap_peers: joined
      ? [...(network.bootstrapPeers ?? []), ...joined]
      : network.bootstrapPeers,
  };
}

function apiSettings(cluster: GarageClusterResource): object {
  const { s3Api, webApi, k2vApi, admin } = cluster.spec;
  const ports = portsOf(cluster.spec);
  return {
    s3_api: {
      api_bind_addr: bindAddressOf(cluster, ports.s3, s3Api?.bindAddress),
      s3_region: regionOf(cluster),
      root_domain: unlessEmpty(s3Api?.rootDomain),
    },
    s3_web: ports.web && {
      bind_addr: bindAddressOf(cluster, ports.web, webApi?.bindAddress),
      root_domain: webDomainOf(cluster),
      add_host_to_metrics: webApi?.addHostToMetrics,
    },
    k2v_api: ports.k2v && { api_bind_addr: bindAddressOf(cluster, ports.k2v, k2vApi?.bindAddress) },
    admin: {
      api_bind_addr: bindAddressOf(cluster, ports.admin, admin?.bindAddress),
      metrics_require_token: admin?.metricsRequireToken,
      trace_sink: unlessEmpty(admin?.traceSink),
    },
  };
}

function bindAddressOf(
  { status }: GarageClusterResource,
  port: number,
  address: string | undefined,
): string {
  return unlessEmpty(address) ?? `${status?.ipFamily === 'IPv4' ? '0.0.0.0' : '[::]'}:${port}`;
}

export function unlessEmpty(text: string | undefined): string | undefined {
  return text === '' ? undefined : text;
}

export interface GarageConfigProps extends ClusterProps {
  /** @default the config of the nodes that override nothing */
  readonly node?: GarageNodeResource;
}

/** Whether a node needs a {@link GarageConfig} of its own. */
export function hasOwnConfig(cluster: GarageClusterResource, node: GarageNodeResource): boolean {
  return garageToml(cluster, node) !== garageToml(cluster);
}

export function configNameOf({ cluster, node }: GarageConfigProps): string {
  const { name } = (node && hasOwnConfig(cluster, node) ? node : cluster).metadata;
  return `${name}-config-${sha256(garageToml(cluster, node)).slice(0, 12)}`;
}

/** An immutable ConfigMap named after its content, so that a pod keeps the one it started with. */
export class GarageConfig extends k8s.KubeConfigMap {
  constructor(scope: Construct, id: string, props: GarageConfigProps) {
    super(scope, id, {
      metadata: {
        ...metadataOf(props.cluster),
        name: configNameOf(props),
        annotations: DELETED_BY_OPERATOR,
      },
      immutable: true,
      data: { [CONFIG_FILE]: garageToml(props.cluster, props.node), [MARKER_FILE]: '' },
    });
  }
}
