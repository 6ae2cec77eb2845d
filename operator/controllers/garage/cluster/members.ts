/**
 * Matches each GarageNode with a node id and a role in Garage. The steps of a cluster's plan work
 * on the resulting members.
 */
import { namespaceOf, podNameOf } from '../../../../constructs/garage/names.js';
import {
  activeMigrationOf,
  type GarageClusterResource,
  type GarageNodeResource,
  LOSS_ANNOTATION,
  type MemberStatus,
  nodeAnnotations,
} from '../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import type { Layout } from '../admin/types.js';
import type { ActionResults } from '../common.js';
import type { Pod, StatefulSet } from '../pods.js';
import { holdsNodes } from './migration/state.js';
import type { NodeConfig } from './node-config.js';
import { SCALE_DOWN_BLOCKED } from './refusals.js';
import type { Overview, NodeReport, ClusterReport } from './report.js';
import { isSiteLeaving } from './sites/drain.js';
import type { Site } from './sites/report.js';
import { ownRolesOf } from './sites/tags.js';
import type { WorkReport } from './work.js';

/**
 * Records the id of a GarageNode once that id has a role. Unlike the status, it survives a restore.
 */
export const NODE_ID_ANNOTATION = 'glance-operator/node-id';

/** A GarageNode with the Kubernetes objects that belong to it. */
export interface NodeObjects {
  readonly node: GarageNodeResource;
  readonly workload?: StatefulSet;
  readonly pod?: Pod;
  readonly api?: AdminApi;
  /** The config that the pod was started with, and the one that its replacement would get. */
  readonly config: { readonly pod?: NodeConfig; readonly template?: NodeConfig };
  /** The zone is absent while `zoneFrom` cannot be resolved. */
  readonly zone?: string;
  /**
   * Whether the GarageNode is suspended or invalid, so that neither its role nor its pod may
   * change.
   */
  readonly frozen: boolean;
}

/** A GarageNode and its objects, together with what Garage reports about it. */
export interface Member extends NodeObjects {
  readonly name: string;
  readonly report?: NodeReport;
  /** The node id that the GarageNode is known by. */
  readonly id?: string;
  /** A different id that the node runs with, while nobody has acknowledged the loss of `id`. */
  readonly unexpectedId?: string;
  /** The lost id that `id` replaces, for as long as the lost one still has the role. */
  readonly lostId?: string;
  readonly role?: Layout['roles'][number];
  /**
   * Whether the node must give up its role: it is deleted and will not be created again, it is
   * annotated `drain`, or a cycle has replaced it.
   */
  readonly leaving: boolean;
  /** Whether it has left, and other nodes have been shown to hold its blocks. */
  readonly drained: boolean;
  /**
   * Whether it has a storage role and was edited into a gateway, which only the webhook refuses.
   */
  readonly madeGateway: boolean;
}

/** The input of the plan's steps that need an answer from Garage. */
export interface LayoutContext {
  readonly builder: PlanBuilder<GarageClusterResource>;
  /** The cluster with its effective spec. */
  readonly cluster: GarageClusterResource;
  readonly members: readonly Member[];
  readonly overview: Overview;
  /** The admin API of the node that gave the overview. */
  readonly api: AdminApi;
  /** The report is absent until the nodes that are up have been asked. */
  readonly work?: WorkReport;
  readonly results: ActionResults;
  readonly now: Date;
  /** The other sites that share the layout. */
  readonly sites?: readonly Site[];
}

export function clusterTagOf(cluster: GarageClusterResource): string {
  return `cluster:${cluster.metadata.name}/${namespaceOf(cluster)}`;
}

export function clusterUidTagOf({ metadata }: GarageClusterResource): string {
  return `cluster-uid:${metadata.uid ?? ''}`;
}

export function nodeTagOf({ metadata, spec }: GarageNodeResource): string {
  return spec.external ? metadata.name : podNameOf(metadata.name);
}

/**
 * @param recreated The names of the GarageNodes that the cluster creates again if they are deleted.
 */
export function memberOf(
  cluster: GarageClusterResource,
  objects: NodeObjects,
  clusterReport: ClusterReport,
  recreated: ReadonlySet<string>,
): Member {
  const { node } = objects;
  const { name } = node.metadata;
  const roles = clusterReport.overview?.layout.roles ?? [];
  const report = clusterReport.nodeReports.get(name);
  const pinned = node.spec.nodeId?.toLowerCase();
  const tagged = taggedRoleOf(cluster, node, roles, report)?.id;
  const reported = report?.id ?? pinned;
  const madeGateway = node.spec.gateway === true && tagged !== undefined;
  const id = identityOf(node, tagged, pinned ?? reported);
  const role = roles.find((each) => each.id === id);
  const leaving = isLeaving(cluster, node, recreated, tagged !== undefined);
  return {
    ...objects,
    name,
    report,
    id,
    madeGateway,
    frozen: objects.frozen || madeGateway,
    unexpectedId: reported === id ? undefined : reported,
    lostId: tagged === id ? undefined : tagged,
    role,
    leaving,
    drained: leaving && !(role ?? tagged) && isRecordedAsDrained(cluster, node),
  };
}

/** Finds the storage role that has the node's name, whatever id the node now runs with. */
function taggedRoleOf(
  cluster: GarageClusterResource,
  node: GarageNodeResource,
  roles: Layout['roles'],
  report: NodeReport | undefined,
) {
  const tags = [clusterTagOf(cluster), nodeTagOf(node)];
  const ownIds = [
    report?.id,
    node.spec.nodeId?.toLowerCase(),
    node.metadata.annotations?.[NODE_ID_ANNOTATION],
  ];
  return ownRolesOf(cluster, roles, ownIds).find(
    (role) => role.capacity !== null && tags.every((tag) => role.tags.includes(tag)),
  );
}

function isRecordedAsDrained(cluster: GarageClusterResource, node: GarageNodeResource): boolean {
  const { drained, departure } = { ...recordOf(cluster, node) };
  return drained ?? departure === 'Drained';
}

function isLeaving(
  cluster: GarageClusterResource,
  node: GarageNodeResource,
  recreated: ReadonlySet<string>,
  hasStorageRole: boolean,
): boolean {
  if (isSiteLeaving(cluster) && !node.spec.external) return true;
  const { name, deletionTimestamp } = node.metadata;
  const { departure, cyclePhase } = { ...recordOf(cluster, node) };
  if (holdsNodes(activeMigrationOf(cluster))) return false;
  // A node that was told to stop without a drain may be gone at any moment. If it is scaled away
  // meanwhile, it keeps its role, from which `missing-nodes.ts` creates it again to be drained.
  if (hasStorageRole && departure === 'Undrained') return false;
  if (nodeAnnotations.drain.valueIn(node) === true || cyclePhase === 'Draining') return true;
  return deletionTimestamp !== undefined && !recreated.has(name);
}

/** A node whose removal is refused moves no data, and may keep its role for any length of time. */
export function isHandingOver(cluster: GarageClusterResource, members: readonly Member[]): boolean {
  const isRefused = conditionOf(cluster, SCALE_DOWN_BLOCKED)?.status === 'True';
  return members.some(({ leaving, drained, role }) => leaving && !drained && !(isRefused && role));
}

/** Returns what the cluster's status says about a GarageNode. */
export function recordOf(
  cluster: GarageClusterResource | undefined,
  node: GarageNodeResource,
): MemberStatus | undefined {
  return cluster?.status?.members?.find(({ uid }) => uid === node.metadata.uid);
}

/**
 * A node keeps the id that it is known by, even if it reports another, until the loss is
 * acknowledged.
 */
function identityOf(node: GarageNodeResource, tagged?: string, reported?: string) {
  const known = tagged ?? node.metadata.annotations?.[NODE_ID_ANNOTATION];
  // A gateway holds no data, so a new identity loses nothing.
  const mayChange =
    !known || (node.spec.gateway === true && !tagged) || isAcknowledged(node, known);
  return mayChange ? (reported ?? known) : known;
}

function isAcknowledged({ metadata }: GarageNodeResource, id: string): boolean {
  return metadata.annotations?.[LOSS_ANNOTATION]?.trim().toLowerCase() === id;
}

export function namesOf(members: readonly Member[]): string {
  return members.map(({ name }) => name).join(', ');
}

/** Names a node in a message: by its GarageNode if it has one, or else by the start of its id. */
export function displayNameOf(members: readonly Member[], id: string): string {
  return members.find((member) => member.id === id)?.name ?? id.slice(0, 16);
}

export function displayNamesOf(members: readonly Member[], ids: readonly string[]): string {
  return ids.map((id) => displayNameOf(members, id)).join(', ');
}
