/** The parts of a GarageCluster's spec that become `garage.toml`. */
import * as z from 'zod';
import { flag, int32, int64, nonEmpty, port, text } from '../schema/fields.js';
import { forbidden, invalid, withRules } from '../schema/rules.js';
import {
  checked,
  childMetadata,
  duration,
  optional,
  refused,
  secretKeyRef,
  size,
} from './fields.js';
import {
  DEFAULT_FACTOR,
  DEFAULT_MIGRATION_IMAGE,
  DEFAULT_PORTS,
  DEFAULT_REGION,
} from './identity.js';

const SOCKET = /^(\[[0-9a-fA-F:.]+\]|[\d.]+):\d{1,5}$/;

const socket = checked(
  text,
  (self) =>
    self !== '' && !SOCKET.test(self) && 'must be an IP address and a port, such as [::]:3900',
);

function listener(defaultPort: number) {
  return {
    bindPort: port.default(defaultPort).describe('The port.'),
    bindAddress: optional(
      socket,
      'An address and port, in place of the wildcard address and `bindPort`.',
    ),
  };
}

const factor = int64.min(1).max(7);

const replication = withRules(
  z.object({
    factor: factor
      .default(DEFAULT_FACTOR)
      .describe('Copies of everything. A change needs a factor migration.'),
    consistencyMode: z
      .enum(['consistent', 'degraded', 'dangerous'])
      .default('consistent')
      .describe('Which quorums reads and writes need. A storage node leaves only in `consistent`.'),
    zoneRedundancyMode: optional(z.enum(['Maximum', 'AtLeast']), 'Over how many zones copies go.'),
    zoneRedundancyMinZones: optional(factor, 'That number, for `AtLeast`.'),
    migrationImage: optional(
      nonEmpty,
      `An image with \`sh\`, for the init container of a factor migration; \`${DEFAULT_MIGRATION_IMAGE}\` if unset.`,
    ),
  }),
  {
    *check({ factor, zoneRedundancyMode: mode, zoneRedundancyMinZones: zones }) {
      const at = ['zoneRedundancyMinZones'];
      if ((mode === 'AtLeast') !== (zones !== undefined)) {
        yield invalid(at, 'must be set with zoneRedundancyMode AtLeast, and only then');
      } else if (zones && zones > factor)
        yield invalid(at, `must not exceed the factor, ${factor}`);
    },
  },
);

const service = withRules(
  z.object({
    type: z
      .enum(['ClusterIP', 'NodePort', 'LoadBalancer'])
      .default('ClusterIP')
      .describe('With any but `ClusterIP`, the admin port moves to the Service `<name>-admin`.'),
    ...childMetadata,
    externalTrafficPolicy: optional(text, '`Cluster` or `Local`, unless the type is `ClusterIP`.'),
    loadBalancerIP: optional(text, 'For a `LoadBalancer`. Only the Service `<name>` gets it.'),
    loadBalancerSourceRanges: optional(z.array(text), 'For a `LoadBalancer`.'),
  }),
  {
    check: (self) =>
      (['loadBalancerIP', 'loadBalancerSourceRanges'] as const)
        .filter((field) => self[field]?.length && self.type !== 'LoadBalancer')
        .map((field) => forbidden([field], 'needs type LoadBalancer')),
  },
);

const network = z.object({
  rpcBindPort: port.default(DEFAULT_PORTS.rpc).describe('The port on which nodes meet.'),
  rpcBindAddress: optional(
    socket,
    'An address and port, in place of the wildcard address and `rpcBindPort`.',
  ),
  rpcPublicAddr: optional(text, 'The `host:port` that the nodes advertise.'),
  rpcPublicAddrSubnet: optional(text, 'The subnet in which a node looks for its own address.'),
  rpcBindOutgoing: optional(flag, 'Binds outgoing connections to the listening address.'),
  rpcSecretRef: optional(secretKeyRef, '32 bytes in hex, read once; generated if unset.'),
  rpcPingTimeout: optional(duration, 'How long a ping may take.'),
  rpcTimeout: optional(duration, 'How long a call may take.'),
  bootstrapPeers: optional(z.array(text), 'Further nodes to meet, as `id@host:port`.'),
  service: optional(service, 'The Services of the S3 and web APIs, for both tiers.'),
});

const admin = z.object({
  ...listener(DEFAULT_PORTS.admin),
  bindAddress: optional(
    checked(
      socket,
      (self) =>
        !/^(\[::\]:|0\.0\.0\.0:|$)/.test(self) &&
        'must be [::] or 0.0.0.0 with a port, so that the operator reaches every pod',
    ),
    'A wildcard address and port.',
  ),
  adminTokenSecretRef: optional(secretKeyRef, 'The admin token; made for the operator if unset.'),
  metricsTokenSecretRef: optional(secretKeyRef, 'The token that `/metrics` asks for.'),
  metricsRequireToken: optional(flag, 'Closes `/metrics` even without that token.'),
  traceSink: optional(text, 'An OpenTelemetry collector.'),
});

const s3Api = z.object({
  ...listener(DEFAULT_PORTS.s3),
  region: text.default(DEFAULT_REGION).describe('The region that clients sign for.'),
  rootDomain: optional(text, 'The suffix of virtual-hosted bucket names.'),
});

const webApi = z.object({
  enabled: optional(flag, 'Serves buckets as websites, unless false.'),
  ...listener(DEFAULT_PORTS.web),
  scheme: optional(z.enum(['http', 'https']), 'That of published URLs; `http` if unset.'),
  rootDomain: optional(text, 'The suffix of site names; `.<name>.<namespace>.svc` if unset.'),
  addHostToMetrics: optional(flag, 'Labels the metrics with the host.'),
});

const database = z.object({
  engine: z.enum(['lmdb', 'sqlite', 'fjall']).default('lmdb').describe('Choose it once.'),
  lmdbMapSize: optional(size, "The size of LMDB's memory map."),
  fjallBlockCacheSize: optional(size, "The size of Fjall's cache."),
});

const blocks = z.object({
  size: optional(size, 'The size of the blocks that objects are cut into.'),
  ramBufferMax: optional(size, 'Memory for blocks on their way to other nodes.'),
  maxConcurrentReads: optional(int64.min(1), 'Block files read at once.'),
  maxConcurrentWritesPerRequest: optional(int64.min(1), 'Blocks written at once for one upload.'),
  compressionLevel: optional(
    text.regex(/^(none|0|-?[1-9][0-9]*)$/, 'must be "none" or a whole number in quotes'),
    'A zstd level, or `none`.',
  ),
  disableScrub: optional(flag, 'Stops the monthly check of all blocks.'),
  useLocalTZ: optional(flag, 'Runs lifecycle rules at local midnight.'),
});

const unusedRef = optional(secretKeyRef, 'Unused.');
const tls = z.object({
  enabled: optional(flag, 'Unused.'),
  caSecretRef: unusedRef,
  certSecretRef: unusedRef,
  keySecretRef: unusedRef,
});

const security = z.object({
  allowInsecureSecretPermissions: optional(flag, 'Accepts secret files that others can read.'),
  allowPunycode: optional(flag, 'Accepts `xn--` in bucket names.'),
  tls: refused(tls, 'Garage encrypts its RPC with the shared secret, and has no TLS for it'),
});

const workers = z.object({
  scrubTranquility: optional(int32.min(0), 'How much the scrub rests.'),
  resyncWorkerCount: optional(int32.min(1).max(8), 'Workers that move blocks.'),
  resyncTranquility: optional(int32.min(0), 'How much they rest.'),
});

export const settings = {
  replication: optional(replication, 'Copies and quorums.'),
  network: optional(network, 'How nodes and clients connect.'),
  s3Api: optional(s3Api, 'The S3 API.'),
  k2vApi: optional(z.object(listener(DEFAULT_PORTS.k2v)), 'The K2V API, off if unset.'),
  webApi: optional(webApi, 'Websites.'),
  admin: optional(admin, 'The admin API and metrics.'),
  database: optional(database, 'The metadata store.'),
  blocks: optional(blocks, 'The block store.'),
  security: optional(security, 'Checks to relax.'),
  workers: optional(workers, 'Background workers, tuned without a restart.'),
};

type Settings = z.output<z.ZodObject<typeof settings>>;

interface Ports {
  readonly s3: number;
  readonly rpc: number;
  readonly admin: number;
  readonly web?: number;
  readonly k2v?: number;
}

/** The port of each listener that is on. */
export function portsOf({ s3Api, network, admin, webApi, k2vApi }: Settings): Ports {
  const of = (fallback: number, given?: { bindAddress?: string; bindPort?: number }): number =>
    given?.bindAddress
      ? Number(given.bindAddress.split(':').at(-1))
      : (given?.bindPort ?? fallback);
  const rpc = { bindAddress: network?.rpcBindAddress, bindPort: network?.rpcBindPort };
  return {
    s3: of(DEFAULT_PORTS.s3, s3Api),
    rpc: of(DEFAULT_PORTS.rpc, rpc),
    admin: of(DEFAULT_PORTS.admin, admin),
    ...(webApi?.enabled !== false && { web: of(DEFAULT_PORTS.web, webApi) }),
    ...(k2vApi && { k2v: of(DEFAULT_PORTS.k2v, k2vApi) }),
  };
}
