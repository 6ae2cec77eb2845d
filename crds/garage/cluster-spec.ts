import * as z from 'zod';
import { flag, httpUrl, int32, int64, text } from '../schema/fields.js';
import { Probe } from '../schema/kubernetes.generated.js';
import { labels } from '../schema/metadata.js';
import { discovery } from './discovery.js';
import { clusterRef, optional, secretKeyRef } from './fields.js';
import { MAX_REPLICAS, MAX_TAGS } from './identity.js';
import { redundancyVerification } from './verification.js';
import * as pods from './pods.js';
import { nodeLocalPools } from './pools.js';
import { settings } from './settings.js';
import { publicEndpoint, remoteClusters } from './sites.js';
import { tierVolume } from './volumes.js';

const layoutPolicy = z.enum(['Auto', 'Manual']);

export const replicas = int32.min(0).max(MAX_REPLICAS);

const tier = {
  metadata: optional(tierVolume, "Holds a node's identity and Garage's tables."),
  rpcPublicAddr: optional(
    text,
    'The `host:port` that a node advertises; `{ordinal}` is filled in.',
  ),
  pvcRetentionPolicy: optional(pods.retentionPolicy, 'Claims are kept unless this says otherwise.'),
  podDisruptionBudget: optional(
    pods.budget,
    'A budget for the pods of this tier. If unset, storage gets one while no host holds two copies.',
  ),
  ...pods.podFields,
};

export const storageTier = z.object({
  replicas: replicas.default(3).describe('The storage nodes that the operator makes.'),
  data: optional(tierVolume, 'Holds the blocks of objects.'),
  capacityReservePercent: optional(int64.min(0).max(50), 'The share that the layout leaves free.'),
  layoutPolicy: optional(layoutPolicy, "Overrides the cluster's, for this tier."),
  nodeLocalPools: optional(
    nodeLocalPools,
    'Further storage nodes, in folders of Kubernetes Nodes.',
  ),
  ...pods.durability,
  ...tier,
});

const gatewayTier = z.object({
  replicas: replicas.default(2).describe('The gateway nodes that the operator makes.'),
  readinessProbe: optional(Probe, 'Replaces the check that the S3 port is open.'),
  ...tier,
});

const connectTo = z.object({
  clusterRef: optional(clusterRef, 'A GarageCluster in the same namespace.'),
  adminApiEndpoint: optional(httpUrl, 'The URL of the admin API.'),
  adminTokenSecretRef: optional(
    secretKeyRef,
    'Its token. The Secret must list that URL in its annotation `glance-operator/admin-endpoints`.',
  ),
  rpcSecretRef: optional(
    secretKeyRef,
    'The RPC secret, which gateways need and keys are derived from.',
  ),
  bootstrapPeers: optional(z.array(text), 'Nodes that the gateways connect to, as `id@host:port`.'),
});

const relabeling = z.object({
  action: optional(text, 'As in Prometheus.'),
  sourceLabels: optional(z.array(text), 'As in Prometheus.'),
  separator: optional(text, 'As in Prometheus.'),
  regex: optional(text, 'As in Prometheus.'),
  modulus: optional(int64, 'As in Prometheus.'),
  targetLabel: optional(text, 'As in Prometheus.'),
  replacement: optional(text, 'As in Prometheus.'),
});

const monitoring = z.object({
  enabled: optional(flag, 'Makes a ServiceMonitor.'),
  interval: optional(text, 'How often Prometheus scrapes.'),
  additionalLabels: optional(labels, 'Labels of the ServiceMonitor.'),
  metricRelabelings: optional(z.array(relabeling), 'Applied to every sample.'),
});

const drain = z.object({
  unverifiedPeersPolicy: z
    .enum(['Block', 'AssumeConsistent'])
    .default('Block')
    .describe('Whether nodes that the operator does not run are taken to be in `consistent` mode.'),
});

const layoutManagement = z.object({
  autoApply: optional(flag, 'Removes the roles of gateway identities that are gone.'),
  minNodesHealthy: optional(int64.min(0), 'Nodes that must be up for the layout to change.'),
  siteRole: optional(
    z.enum(['Writer', 'Follower']),
    'A `Writer` applies the layouts of all sites, and a `Follower` never writes one. If unset, the sites elect one.',
  ),
  drain: optional(drain, 'When a storage node may leave.'),
  redundancyVerification: optional(
    redundancyVerification,
    'How the operator shows that no block is missing.',
  ),
});

/** The fields that every version has in the same place. */
export const clusterFields = {
  ...pods.imageFields,
  imagePullPolicy: pods.pullPolicy.default('IfNotPresent').describe('When the image is pulled.'),
  connectTo: optional(
    connectTo,
    'A Garage that runs elsewhere. Alone it makes this a handle, and with `gateway` an edge gateway.',
  ),
  layoutPolicy: layoutPolicy
    .default('Auto')
    .describe('With `Manual` you write the GarageNodes. There is no way back.'),
  layoutManagement: optional(layoutManagement, 'When the layout may change.'),
  deletionPolicy: optional(
    z.enum(['Destroy', 'Drain']),
    'With `Drain`, the nodes leave the layout before they stop. It is the default of an edge gateway.',
  ),
  zone: optional(text, 'The zone of the nodes; `default` if unset.'),
  zoneFrom: optional(pods.zoneFrom, 'Takes the zone from Kubernetes, with `zone` as a fallback.'),
  defaultNodeTags: optional(z.array(text).max(MAX_TAGS), 'Tags of every role.'),
  ...settings,
  logging: optional(pods.logging, 'What Garage logs.'),
  monitoring: optional(monitoring, 'Scraping by the Prometheus operator.'),
  maintenance: optional(pods.maintenance, 'For work by hand.'),
  discovery: optional(discovery, 'How Garage finds nodes that the operator does not connect.'),
  publicEndpoint: optional(
    publicEndpoint,
    'Gives each node an address that other sites can reach.',
  ),
  remoteClusters: optional(remoteClusters, 'The other sites that share this layout.'),
};

export const clusterSpec = z.object({
  storage: optional(storageTier, 'The nodes that hold data.'),
  gateway: optional(gatewayTier, 'Nodes that serve clients and hold no data.'),
  ...clusterFields,
});

export type GarageClusterSpec = z.output<typeof clusterSpec>;
export type GarageClusterSpecInput = z.input<typeof clusterSpec>;

/** Whether another site writes the layout. */
export function isFollower({ layoutManagement }: GarageClusterSpec): boolean {
  return layoutManagement?.siteRole === 'Follower';
}

/** Whether the operator writes the GarageNodes of a tier. */
export function isAuto(spec: GarageClusterSpec, tier: 'storage' | 'gateway'): boolean {
  const own = tier === 'storage' ? spec.storage?.layoutPolicy : undefined;
  return (own ?? spec.layoutPolicy) === 'Auto';
}

export function hasPools({ storage }: GarageClusterSpec): boolean {
  return Boolean(storage?.nodeLocalPools?.length);
}
