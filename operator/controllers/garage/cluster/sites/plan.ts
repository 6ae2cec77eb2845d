/** The step of a cluster's plan that connects its nodes, to each other and to the other sites. */
import type { GarageClusterResource } from '../../../../../crds/garage/index.js';
import type { Action, PlanBuilder } from '../../../../sdk/index.js';
import { action } from '../../common.js';
import { HANDLE_READY } from '../../handle-token.js';
import { CONNECT_TO } from './edge.js';
import type { Member } from '../members.js';
import type { Observation } from '../observe.js';
import { addressOf, connectPeers, connectTo } from '../peers.js';
import { isUp, type Overview } from '../report.js';
import { reportSites } from './conditions.js';
import type { Site } from './report.js';
import { siteOf } from './checks.js';

export function planConnections(
  builder: PlanBuilder<GarageClusterResource>,
  cluster: GarageClusterResource,
  members: readonly Member[],
  { report, results, sites: observed = [] }: Observation,
): { sites: Site[]; connections: Action[] } {
  const overview = report?.overview;
  const sites = observed.map((each) => siteOf({ cluster, members, overview, results }, each));
  const connections = [
    ...connectPeers(members, (member) => mayDial(member, sites)),
    ...(overview?.via === CONNECT_TO ? connectFromOtherSide(members, overview, sites) : []),
    ...sites.flatMap((site) => site.connections),
  ];
  builder.actions.push(...connections);
  reportSites({ builder, cluster, members, overview, sites });
  if (cluster.spec.connectTo && !cluster.spec.gateway) reportHandle(builder, sites);
  return { sites, connections };
}

/** An external node of another site is dialled only once that site has passed its checks. */
function mayDial({ node: { spec }, role }: Member, sites: readonly Site[]): boolean {
  if (!spec.external || role || !sites.some(({ remote }) => remote)) return true;
  const name = spec.external.remoteClusterRef?.name;
  const site = sites.find(({ remote }) =>
    name ? remote?.name === name : remote?.zone === spec.zone,
  );
  return site ? site.isCompatible === true : !name;
}

function connectFromOtherSide(
  members: readonly Member[],
  overview: Overview,
  [site]: readonly Site[],
): Action[] {
  const api = site?.apis[0];
  const missing = members
    .filter(({ id, leaving }) => !leaving && !isUp(overview, id))
    .flatMap((member) => addressOf(member) ?? []);
  if (!api || missing.length === 0) return [];
  return [action('connect the external nodes', () => connectTo(site.name, api, missing))];
}

function reportHandle(builder: PlanBuilder, [site]: readonly Site[]): void {
  if (site?.report) builder.markTrue(HANDLE_READY, 'Answering', 'the admin API answers');
  else if (site?.answer && site.problem)
    builder.markFalse(HANDLE_READY, site.problem.reason, site.problem.message);
}
