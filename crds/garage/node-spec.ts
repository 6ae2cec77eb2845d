import * as z from 'zod';
import { flag, nonEmpty, port, quantity, text } from '../schema/fields.js';
import { compareQuantities } from '../values/quantity.js';
import * as fields from './fields.js';
import { optional } from './fields.js';
import { DEFAULT_PORTS, MAX_DISKS, MAX_TAGS } from './identity.js';
import * as pods from './pods.js';
import { poolNodeFields } from './pools.js';
import { publicEndpoint } from './sites.js';
import { nodeVolume } from './volumes.js';

const storage = z.object({
  metadata: optional(nodeVolume, "Holds the node's identity and tables; a 10Gi claim if unset."),
  data: optional(nodeVolume, 'Holds the blocks of objects.'),
  dataPaths: optional(z.array(nodeVolume).max(MAX_DISKS), 'Several disks in place of `data`.'),
  ...pods.durability,
});

const external = z.object({
  address: nonEmpty.describe('Its host name or IP address.'),
  port: port.default(DEFAULT_PORTS.rpc).describe('Its RPC port.'),
  remoteClusterRef: optional(
    fields.clusterRef,
    'The entry of `remoteClusters` whose site runs it, if its zone does not say so.',
  ),
});

const capacity = fields.checked(
  quantity,
  (self) => compareQuantities(self, 1024) < 0 && 'must be at least 1Ki',
);

export const nodeSpec = z.object({
  clusterRef: fields.boundClusterRef,
  nodeId: optional(
    text.regex(/^[a-fA-F0-9]{64}$/, 'must be 64 hex digits'),
    'The identity of an external node, or the one that a pod must have.',
  ),
  zone: nonEmpty.describe('Its zone in the layout.'),
  zoneFrom: optional(pods.zoneFrom, 'Takes the zone from Kubernetes, with `zone` as a fallback.'),
  capacity: optional(capacity, 'Its weight in the layout, in bytes.'),
  gateway: optional(flag, 'Serves clients and holds no data.'),
  tags: optional(z.array(text).max(MAX_TAGS), 'Further tags of its role.'),
  external: optional(external, 'A Garage process that runs elsewhere, and gets no pod.'),
  storage: optional(storage, 'Its volumes.'),
  network: optional(
    z.object({ rpcPublicAddr: optional(text, 'The `host:port` that it advertises.') }),
    'How other nodes reach it.',
  ),
  ...pods.imageFields,
  imagePullPolicy: optional(pods.pullPolicy, 'When the image is pulled.'),
  ...pods.podFields,
  logging: optional(pods.logging, "Overrides the cluster's."),
  maintenance: optional(pods.maintenance, 'For work by hand.'),
  ...poolNodeFields,
  publicEndpoint: optional(
    publicEndpoint,
    "Gives it the Service `<name>-rpc`, in place of the cluster's endpoint.",
  ),
});

export type GarageNodeSpec = z.output<typeof nodeSpec>;
export type GarageNodeSpecInput = z.input<typeof nodeSpec>;
