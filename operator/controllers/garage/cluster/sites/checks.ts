/**
 * Judges each site that a GarageCluster shares its layout with, and connects the nodes to those that
 * pass. The checks come first because a connection cannot be undone: a node exits when it meets one
 * with a higher factor, and of two layouts only one survives.
 */
import { isDeepStrictEqual } from 'node:util';
import { advertisedAddressOf } from '../../../../../constructs/garage/public-address.js';
import {
  factorOf,
  type GarageClusterResource,
  type RemoteCluster,
} from '../../../../../crds/garage/index.js';
import type { Action } from '../../../../sdk/index.js';
import type { AdminError } from '../../admin/api.js';
import type { Layout, Peer, Role } from '../../admin/types.js';
import { action, type ActionResults } from '../../common.js';
import type { Member } from '../members.js';
import { connectTo, type PeerAddress } from '../peers.js';
import type { Refusal } from '../refusals.js';
import { isUp, type Overview } from '../report.js';
import { type ObservedSite, querySite, type Site, type SiteReport } from './report.js';

/** These say that a site is absent for now. Any other problem holds the layout. */
const SILENT_REASONS = ['NoAnswer', 'NotConnected', 'WaitingForCluster'];

/** These last only until the site has been checked. */
const CHECKING_REASONS = ['Surveying', 'Connecting'];

export function isSilent({ problem }: Site): boolean {
  return problem !== undefined && SILENT_REASONS.includes(problem.reason);
}

export function isAtFault(site: Site): boolean {
  return (
    site.problem !== undefined && !isSilent(site) && !CHECKING_REASONS.includes(site.problem.reason)
  );
}

interface LocalSite {
  readonly cluster: GarageClusterResource;
  readonly members: readonly Member[];
  readonly overview?: Overview;
  readonly results: ActionResults;
}

export function siteOf(local: LocalSite, observed: ObservedSite): Site {
  const { answer, name } = observed;
  const named = (problem: Refusal) => ({ ...problem, message: `site ${name}: ${problem.message}` });
  if (!answer) {
    const problem = named({ reason: 'Surveying', message: 'it is being asked' });
    return { ...observed, problem, connections: [] };
  }
  if ('failure' in answer) return { ...observed, problem: named(answer.failure), connections: [] };
  const { report } = answer;
  const conflict = conflictOf(local, report);
  if (conflict) return { ...observed, report, problem: named(conflict), connections: [] };

  const connections = connectionsOf(local, observed, report);
  const { overview } = local;
  const isConnected = overview && report.entryIds.some((id) => isUp(overview, id));
  const error = connections.flatMap(({ id }) => local.results.get(id)?.error ?? [])[0];
  const problem = isConnected ? undefined : named(connectionProblemOf(error));
  return { ...observed, report, problem, connections, isCompatible: true };
}

/** A node that is given the wrong secret or the wrong id only closes the connection. */
function connectionProblemOf(error: string | undefined): Refusal {
  if (!error) return { reason: 'Connecting', message: 'its nodes and ours have yet to meet' };
  if (!/handshake/i.test(error)) return { reason: 'NotConnected', message: error };
  return {
    reason: 'HandshakeRefused',
    message: `its RPC secret differs from ours, or its address leads to another node or to none (${error})`,
  };
}

/** Returns the reason why the nodes of the two sites must not meet, if there is one. */
function conflictOf(
  { cluster, members, overview }: Omit<LocalSite, 'results'>,
  report: SiteReport,
): Refusal | undefined {
  const factor = factorOf(cluster.spec);
  if (report.factor === undefined)
    return { reason: 'NotConnected', message: 'its replication factor cannot be read yet' };
  if (report.factor !== factor) {
    return {
      reason: 'FactorMismatch',
      message: `its replication factor is ${report.factor}, and replication.factor here is ${factor}`,
    };
  }
  const entries = report.peers.filter(({ id }) => report.entryIds.includes(id));
  const twin = members.find(({ node, id }) =>
    entries.some(
      (peer) =>
        peer.id !== id &&
        peer.addr &&
        !node.spec.external &&
        peer.addr === advertisedAddressOf(cluster, node),
    ),
  );
  if (twin) {
    const address = advertisedAddressOf(cluster, twin.node) ?? '';
    const message = `one of its nodes advertises ${address}, as ${twin.name} does here`;
    return { reason: 'SharedAddress', message };
  }
  return overview && layoutConflictOf(overview.layout, report.layout);
}

function layoutConflictOf(ours: Layout, theirs: SiteReport['layout']): Refusal | undefined {
  if (ours.version === 0 || theirs.version === 0) return undefined;
  if (!ours.roles.some(({ id }) => theirs.roles.some((role) => role.id === id))) {
    return {
      reason: 'SeparateLayouts',
      message:
        'it has a layout of its own, and Garage cannot merge two; a site must join with empty volumes, and with remoteClusters set from its start',
    };
  }
  if (ours.version !== theirs.version || isDeepStrictEqual(ours.roles, theirs.roles))
    return undefined;
  return {
    reason: 'LayoutsDiverged',
    message: `its layout ${ours.version} differs from ours, because somebody applied one at each site`,
  };
}

/**
 * Returns the addresses to dial. One node of a site is enough, as it dials back and the nodes then
 * tell each other of the rest.
 */
function addressesOf({ remote, isLocal }: ObservedSite, report: SiteReport): PeerAddress[] {
  return report.peers.flatMap((peer) => {
    const { id, addr } = peer;
    const isEntry = report.entryIds.includes(id);
    const role = report.layout.roles.find((each) => each.id === id);
    const isOfSite = isEntry || role?.zone === remote?.zone;
    const templated = isOfSite ? templatedAddressOf(remote, role, peer) : undefined;
    const socket = templated ?? (isEntry || isLocal ? addr : undefined);
    return peer.isUp && socket ? { id, socket } : [];
  });
}

/** The ordinal is in the pod's name, which is the role's last tag and the node's host name. */
function templatedAddressOf(
  remote: RemoteCluster | undefined,
  role: Role | undefined,
  { hostname }: Peer,
): string | undefined {
  const [, tier, ordinal] =
    /.*-(storage|gateway)-(\d+)/.exec(role?.tags.at(-1) ?? hostname ?? '') ?? [];
  const { storageRpcEndpointTemplate, gatewayRpcEndpointTemplate } = remote?.connection ?? {};
  const template = tier === 'storage' ? storageRpcEndpointTemplate : gatewayRpcEndpointTemplate;
  return template && ordinal ? template.replaceAll('{ordinal}', ordinal) : undefined;
}

function connectionsOf(local: LocalSite, site: ObservedSite, report: SiteReport): Action[] {
  const addresses = addressesOf(site, report);
  const dials = local.members.flatMap(({ name, api, report: own, config }) => {
    // A pod that has yet to restart with a corrected factor must not meet the site either.
    const isOutdated = (config.pod?.factor ?? report.factor) !== report.factor;
    const missing = own ? addresses.filter(({ id }) => !isUp(own, id)) : [];
    return api && !isOutdated && missing.length > 0 ? () => connectTo(name, api, missing) : [];
  });
  if (dials.length === 0 || !local.overview) return [];
  return [
    action(`connect to site ${site.name}`, async () => {
      // The site may have made a layout of its own since it was last polled.
      const answer = await querySite(site.apis);
      if ('failure' in answer || conflictOf(local, answer.report)) return;
      const outcomes = await Promise.allSettled(dials.map((dial) => dial()));
      const failed = outcomes.find((outcome) => outcome.status === 'rejected');
      if (failed) throw failed.reason as AdminError;
    }),
  ];
}
