/** The fields with which a Garage reaches beyond one Kubernetes cluster, and what they report. */
import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { flag, int32, int64, nonEmpty, stringMap, text } from '../schema/fields.js';
import { type FieldIssue, invalid, type Rule, withRules } from '../schema/rules.js';
import { childMetadata, optional, refused, secretKeyRef, size } from './fields.js';

export const DEFAULT_NODE_PORT = 30901;

const HOST = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/i;

/** An earlier release admitted these fields unchecked, so a stored value is never refused. */
function whenChanged<T>(check: (self: T) => Iterable<FieldIssue>): Rule<T> {
  return {
    check: (self, { operation, previous }) =>
      operation === 'reconcile' || isDeepStrictEqual(self, previous) ? [] : check(self),
  };
}

const endpointFields = z.object({
  type: z
    .enum(['LoadBalancer', 'NodePort', 'ExternalIP', 'Headless'])
    .describe('`LoadBalancer` or `NodePort`. The other two are refused; use `rpcPublicAddr`.'),
  loadBalancer: optional(
    z.object({
      perNode: optional(flag, 'Gives each node a Service, in place of a port on a shared one.'),
      ...childMetadata,
    }),
    'Settings of the `LoadBalancer` Services.',
  ),
  nodePort: optional(
    z.object({
      externalAddresses: z
        .array(text)
        .describe('Hosts that lead to Kubernetes nodes. The Garage nodes take them in turn.'),
      basePort: optional(
        int32.min(30000).max(32767),
        `The first node's port; ${DEFAULT_NODE_PORT} if unset. Each further node takes the next.`,
      ),
      ...childMetadata,
    }),
    'Settings of the `NodePort` Service.',
  ),
  externalIP: refused(
    z.object({
      addressTemplate: optional(text, 'Unused.'),
      addresses: optional(stringMap, 'Unused.'),
    }),
    'use rpcPublicAddr',
  ),
});
export type PublicEndpoint = z.output<typeof endpointFields>;

/** Returns the reasons why no address can follow from an endpoint. */
export function* endpointIssuesOf({ type, nodePort }: PublicEndpoint): Iterable<FieldIssue> {
  if (type === 'LoadBalancer') return;
  if (type !== 'NodePort') {
    yield invalid(['type'], 'must be LoadBalancer or NodePort; otherwise set rpcPublicAddr');
    return;
  }
  const at = ['nodePort', 'externalAddresses'];
  const hosts = nodePort?.externalAddresses ?? [];
  if (hosts.length === 0) yield invalid(at, 'needs a host at which other sites reach a node port');
  for (const [index, host] of hosts.entries()) {
    if (!isIP(host) && !HOST.test(host))
      yield invalid([...at, index], 'must be a host name or an IP address, without a port');
  }
}

export const publicEndpoint = withRules(endpointFields, whenChanged(endpointIssuesOf));

const rpcTemplate = (tier: string) =>
  optional(
    text,
    `The \`host:port\` of its ${tier}, if not what they advertise. \`{ordinal}\` is filled in.`,
  );

const remoteCluster = z.object({
  name: nonEmpty.describe('What conditions and the status call the site.'),
  zone: nonEmpty.describe("The site's zone. An entry with this cluster's own `zone` is skipped."),
  connection: z
    .object({
      adminApiEndpoint: nonEmpty.describe('The URL of its admin API.'),
      adminTokenSecretRef: optional(
        secretKeyRef,
        "Its token; this cluster's own if unset. The Secret must list that URL in its annotation `glance-operator/admin-endpoints`.",
      ),
      storageRpcEndpointTemplate: rpcTemplate('storage nodes'),
      gatewayRpcEndpointTemplate: rpcTemplate('gateways'),
    })
    .describe('How the site is reached.'),
  defaultCapacity: refused(size, 'each site states the capacity of its own nodes'),
});
export type RemoteCluster = z.output<typeof remoteCluster>;

function* checkRemotes(remotes: RemoteCluster[]): Iterable<FieldIssue> {
  for (const [index, { name, connection }] of remotes.entries()) {
    if (remotes.findIndex((each) => each.name === name) < index)
      yield invalid([index, 'name'], 'repeats the name of an earlier site');
    const url = URL.parse(connection.adminApiEndpoint);
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
      const message = 'must be an http:// or https:// URL without a user or password';
      yield invalid([index, 'connection', 'adminApiEndpoint'], message);
    }
    for (const field of ['storageRpcEndpointTemplate', 'gatewayRpcEndpointTemplate'] as const) {
      if (connection[field] && !/^[^\s/@]+:[\d{}a-z]+$/.test(connection[field]))
        yield invalid([index, 'connection', field], 'must be host:port');
    }
  }
}

export const remoteClusters = withRules(z.array(remoteCluster), whenChanged(checkRemotes));

interface Shape {
  readonly storage?: object;
  readonly gateway?: object;
  readonly connectTo?: object;
  readonly zone?: string;
  readonly remoteClusters?: readonly RemoteCluster[];
}

export function isEdgeGateway({ gateway, connectTo, storage }: Shape): boolean {
  return Boolean(gateway && connectTo && !storage);
}

/** Whether the spec asks for nodes, as that of a handle does not. */
export function hasTiers(spec: Shape): boolean {
  return spec.storage !== undefined || isEdgeGateway(spec);
}

/** The other sites. One list can serve all sites, because each skips the entry with its own zone. */
export function remoteSitesOf({ storage, zone, remoteClusters = [] }: Shape): RemoteCluster[] {
  return storage ? remoteClusters.filter((remote) => remote.zone !== zone) : [];
}

export function isFederated(spec: Shape): boolean {
  return remoteSitesOf(spec).length > 0;
}

/** Whether the spec says that the layout has the roles of other GarageClusters too. */
export function sharesLayout(spec: Shape): boolean {
  return isFederated(spec) || spec.connectTo !== undefined;
}

const remoteClusterStatus = z.object({
  name: text.describe('Its name in the spec.'),
  zone: text.describe('Its zone.'),
  nodes: int32.describe('Its nodes that have a role.'),
  healthyNodes: int32.describe('Those that this site reaches.'),
  connected: flag.describe('Whether its admin API answers and its nodes have met ours.'),
  lastSeen: optional(text, 'The minute in which its admin API last answered.'),
});

export const siteStatusFields = {
  publicAddresses: optional(
    stringMap,
    'By GarageNode, the address that `publicEndpoint` gives it.',
  ),
  remoteClusters: optional(z.array(remoteClusterStatus), 'One entry for each other site.'),
  layoutWriter: optional(
    z.object({
      role: z.enum(['Writer', 'Follower']).describe('The `siteRole`; `Writer` if that is unset.'),
      since: optional(int64, 'The layout version for which it was made `Writer`. The latest wins.'),
    }),
    "This site's part in layout changes. The condition `LayoutWriter` says whether it applies them.",
  ),
};
