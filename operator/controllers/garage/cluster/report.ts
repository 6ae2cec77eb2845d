/**
 * Queries the admin API of each node of a cluster, and collects the answers in one report. The
 * cluster controller runs this as a poll, so that a slow node delays no pass.
 */
import { messageOf } from '../../../../crds/errors.js';
import type { GarageClusterSpec } from '../../../../crds/garage/index.js';
import type { AdminApi } from '../admin/api.js';
import type {
  ClusterStatus,
  Health,
  Layout,
  LayoutHistory,
  NodeInfo,
  Partition,
  Peer,
} from '../admin/types.js';

/** What one node reports about itself and its peers. */
export interface NodeReport {
  readonly id: string;
  readonly version?: string;
  readonly rustVersion?: string;
  /** The optional parts that its Garage was built with. */
  readonly features?: readonly string[];
  readonly layoutVersion: number;
  /** The nodes as this node sees them, including itself. */
  readonly peers: readonly Peer[];
  readonly variables: Readonly<Record<string, string>>;
}

/** The cluster as seen by the node that has the newest layout and reaches the most peers. */
export interface Overview {
  /** The name of that node. */
  readonly via: string;
  readonly build?: Pick<NodeReport, 'version' | 'rustVersion' | 'features'>;
  readonly layout: Layout;
  readonly history: LayoutHistory;
  readonly health: Health;
  readonly peers: readonly Peer[];
}

export interface ClusterReport {
  readonly nodeReports: ReadonlyMap<string, NodeReport>;
  /** The errors of the nodes that did not answer, by name. */
  readonly errors: ReadonlyMap<string, string>;
  readonly overview?: Overview;
}

/** This never rejects. Two reports are equal unless something that a plan uses has changed. */
export async function queryNodes(
  apis: ReadonlyMap<string, AdminApi>,
  { workers }: Pick<GarageClusterSpec, 'workers'> = {},
): Promise<ClusterReport> {
  const errors = new Map<string, string>();
  const recordError = (name: string) => (error: unknown) => void errors.set(name, messageOf(error));
  const answers = await Promise.all(
    [...apis].map(async ([name, api]) => {
      const report = await queryNode(api, workers !== undefined).catch(recordError(name));
      return report ? [{ name, api, report }] : [];
    }),
  );
  const nodeReports = new Map(answers.flat().map(({ name, report }) => [name, report]));
  const countUp = ({ peers }: NodeReport) => peers.filter(({ isUp }) => isUp).length;
  // A node with an empty disk has layout 0, so any node with a layout is preferred to it.
  const [best] = answers
    .flat()
    .sort(
      ({ report: a }, { report: b }) =>
        b.layoutVersion - a.layoutVersion || countUp(b) - countUp(a),
    );
  const overview =
    best && (await overviewOf(best.name, best.api, best.report).catch(recordError(best.name)));
  return { nodeReports, errors, overview };
}

async function queryNode(api: AdminApi, readsVariables: boolean): Promise<NodeReport> {
  const [info, { layoutVersion, nodes }, variables] = await Promise.all([
    api.on<NodeInfo>('self', 'GetNodeInfo'),
    api.get<ClusterStatus>('GetClusterStatus'),
    readsVariables ? api.on<NodeReport['variables']>('self', 'GetWorkerVariable', {}) : {},
  ]);
  const peers = nodes.map(withStableFields).sort((a, b) => a.id.localeCompare(b.id));
  const { nodeId: id, garageVersion: version, garageFeatures, rustVersion } = info;
  return {
    id,
    version,
    rustVersion,
    features: garageFeatures ?? undefined,
    layoutVersion,
    peers,
    variables,
  };
}

async function overviewOf(via: string, api: AdminApi, report: NodeReport): Promise<Overview> {
  const [layout, { currentVersion, minAck, versions }, health] = await Promise.all([
    api.get<Layout>('GetClusterLayout'),
    api.get<LayoutHistory>('GetClusterLayoutHistory'),
    api.get<Health>('GetClusterHealth'),
  ]);
  const { peers, version, rustVersion, features } = report;
  return {
    via,
    build: { version, rustVersion, features },
    layout,
    history: { currentVersion, minAck, versions },
    health,
    peers,
  };
}

/** Drops or rounds the figures that change constantly, as every changed report starts a pass. */
function withStableFields(peer: Peer): Peer {
  const { id, isUp, draining, addr, hostname, garageVersion } = peer;
  const rounded = (disk?: Partition | null) =>
    disk && { ...disk, available: Math.min(disk.total, Number(disk.available.toPrecision(2))) };
  return {
    id,
    isUp,
    draining,
    addr,
    hostname,
    garageVersion,
    dataPartition: rounded(peer.dataPartition),
    metadataPartition: rounded(peer.metadataPartition),
  };
}

export function isUp({ peers }: Pick<NodeReport, 'peers'>, id: string | undefined): boolean {
  return peers.some((peer) => peer.id === id && peer.isUp);
}

export function upIdsOf({ peers }: Pick<NodeReport, 'peers'>): Set<string> {
  return new Set(peers.filter((peer) => peer.isUp).map(({ id }) => id));
}

/** Returns the ids of the storage nodes. A role without a capacity is that of a gateway. */
export function storageIdsOf({ roles }: Layout): string[] {
  return roles.filter(({ capacity }) => capacity !== null).map(({ id }) => id);
}

/** Whether data is still moving from an older layout to the current one. */
export function isDraining({ history, layout }: Overview): boolean {
  // The history and the layout are read in two calls, and the layout may have changed in between.
  const isMismatched = history.currentVersion !== layout.version;
  return isMismatched || history.versions.some(({ status }) => status === 'Draining');
}
