/** Asks the admin API of another site what must be known before its nodes and ours may meet. */
import type { SecretKeyRef } from '../../../../../constructs/garage/credentials.js';
import { messageOf } from '../../../../../crds/errors.js';
import type { RemoteCluster } from '../../../../../crds/garage/index.js';
import type { Action } from '../../../../sdk/index.js';
import { type AdminApi, hasCode } from '../../admin/api.js';
import type { Layout, Peer } from '../../admin/types.js';
import type { Refusal } from '../refusals.js';

const PARTITIONS = 256;

export interface SiteReport {
  readonly layout: Pick<Layout, 'version' | 'roles'>;
  /** The factor is absent if Garage has no layout and words its refusal in a way that is not known. */
  readonly factor?: number;
  readonly peers: readonly Peer[];
  /** The node that answered. Only its `addr` is what it advertises, and not a pod's address. */
  readonly entryIds: readonly string[];
  /** The time is cut to the minute, as every changed report starts a pass. */
  readonly seenAt: string;
}

export type SiteAnswer = { readonly report: SiteReport } | { readonly failure: Refusal };

export interface ObservedSite {
  readonly name: string;
  /** The entry of `remoteClusters`. The site that `connectTo` names has none. */
  readonly remote?: RemoteCluster;
  /** Whether its pods are on our own network. */
  readonly isLocal?: boolean;
  /** The Secret entry that has its RPC secret, if it is a GarageCluster of this namespace. */
  readonly rpcSecretRef?: SecretKeyRef;
  readonly apis: readonly AdminApi[];
  /** The answer is absent until the first poll has finished. */
  readonly answer?: SiteAnswer;
}

/** An observed site with what `checks.ts` has made of its answer. */
export interface Site extends ObservedSite {
  readonly report?: SiteReport;
  /** Why its nodes and ours are not connected. The message names the site. */
  readonly problem?: Refusal;
  /** Whether it has passed the checks that must come before a connection. */
  readonly isCompatible?: boolean;
  readonly connections: readonly Action[];
}

/** Asks each API in turn until one answers. This never rejects. */
export async function querySite(apis: readonly AdminApi[]): Promise<SiteAnswer> {
  let failure = { reason: 'NoAnswer', message: 'none of its nodes is serving' };
  for (const api of apis) {
    try {
      return { report: await reportOf(api) };
    } catch (error) {
      failure = hasCode(error, 'AccessDenied')
        ? { reason: 'TokenRefused', message: `it refuses the admin token (${messageOf(error)})` }
        : { reason: 'NoAnswer', message: messageOf(error) };
    }
  }
  return { failure };
}

async function reportOf(api: AdminApi): Promise<SiteReport> {
  const [{ version, roles }, { nodes }] = await Promise.all([
    api.get<Layout>('GetClusterLayout'),
    api.get<{ nodes: (Peer & { lastSeenSecsAgo: number | null })[] }>('GetClusterStatus'),
  ]);
  return {
    layout: { version, roles },
    factor: version > 0 ? factorIn(roles) : await factorWithoutLayout(api),
    peers: nodes.map(({ id, isUp, draining, addr, hostname }) => ({
      id,
      isUp,
      draining,
      addr,
      hostname,
    })),
    // A second call could reach another node behind the same Service. A node never pings itself.
    entryIds: nodes
      .filter((node) => node.isUp && node.lastSeenSecsAgo === null)
      .map(({ id }) => id),
    seenAt: new Date().toISOString().replace(/:\d+\.\d+Z$/, ':00Z'),
  };
}

/** No call returns the factor, but every partition is stored that many times. */
function factorIn(roles: Layout['roles']): number {
  return roles.reduce((sum, { storedPartitions }) => sum + (storedPartitions ?? 0), 0) / PARTITIONS;
}

/** A preview changes nothing. It either places the partitions, or fails and names the factor. */
async function factorWithoutLayout(api: AdminApi): Promise<number | undefined> {
  const { newLayout, error = '' } = await api.post<{ newLayout?: Layout; error?: string }>(
    'PreviewClusterLayoutChanges',
  );
  if (newLayout) return factorIn(newLayout.roles);
  return Number(/replication factor \((\d+)\)/.exec(error)?.[1]) || undefined;
}
