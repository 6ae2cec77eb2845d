/**
 * Decides which GarageNodes stand for each ordinal of an `Auto` storage tier. That is the node of the
 * ordinary name until it is cycled, both nodes during the cycle, and the replacement ever after.
 * `../children.ts` calls this with the nodes that the spec asks for.
 */
import { autoNodesOf } from '../../../../../constructs/garage/auto-nodes.js';
import { AutoNode } from '../../../../../constructs/garage/garage.js';
import type { Unstructured } from '../../../../../constructs/unstructured.js';
import type {
  GarageClusterResource,
  GarageNodeResource,
  Volume,
} from '../../../../../crds/garage/index.js';
import { kinds } from '../../../../../crds/kinds.js';
import type { KubeObject } from '../../../../../crds/object.js';
import type { Action } from '../../../../sdk/index.js';
import { action, newScope } from '../../common.js';
import { type Member, NODE_ID_ANNOTATION, recordOf } from '../members.js';
import type { Observation } from '../observe.js';
import { generationOf, generationsOf, metadataClaimNameOf, nodeNamesOf } from './names.js';

type Observed = Pick<Observation, 'nodeObjects' | 'claims'>;

export function withReplacements(
  children: readonly Unstructured[],
  cluster: GarageClusterResource,
  observed: Observed,
): Unstructured[] {
  const storageNodes = autoNodesOf(cluster).filter(({ spec }) => !spec.gateway);
  return children.flatMap((child) => {
    const original = storageNodes.find(({ metadata }) => metadata.name === child.name);
    if (!original) return child;
    return namesInPlaceOf(child.name, cluster, observed).map((name) =>
      name === child.name ? child : new AutoNode(newScope(), freshCopyOf(original, name)),
    );
  });
}

const hasJoined = ({ metadata }: KubeObject) => Boolean(metadata.annotations?.[NODE_ID_ANNOTATION]);

/** Returns the names of the GarageNodes that should exist in place of the one named `original`. */
function namesInPlaceOf(
  original: string,
  cluster: GarageClusterResource,
  { nodeObjects, claims }: Observed,
): string[] {
  const byName = new Map(nodeObjects.map(({ node }) => [node.metadata.name, node]));
  const nodes = generationsOf(original, [...byName.keys()]).flatMap(
    (name) => byName.get(name) ?? [],
  );
  const staysForNow = (node: GarageNodeResource) =>
    !node.metadata.deletionTimestamp && recordOf(cluster, node)?.cyclePhase !== 'Draining';
  const current = nodes.find(staysForNow) ?? nodes.at(-1);
  // If the GarageNode or its whole cluster was deleted, only the claims tell which node came last.
  if (!current)
    return [generationsOf(original, nodeNamesOf(claims.filter(hasJoined))).at(-1) ?? original];
  const joinedSibling = nodes.slice(nodes.indexOf(current) + 1).find(hasJoined);
  const sibling = recordOf(cluster, current)?.cycleSiblingName ?? joinedSibling?.metadata.name;
  return [current.metadata.name, ...(sibling ? [sibling] : [])];
}

/** Returns a node like `node` that starts with empty volumes and a new identity. */
export function freshCopyOf(node: GarageNodeResource, name: string): GarageNodeResource {
  const { nodeId, storage, ...spec } = node.spec;
  const empty = ({ dataSourceRef, ...volume }: Volume): Volume => volume;
  const { metadata, data, dataPaths } = storage ?? {};
  const volumes = {
    ...(metadata && { metadata: empty(metadata) }),
    ...(data && { data: empty(data) }),
    ...(dataPaths && { dataPaths: dataPaths.map(empty) }),
  };
  return {
    ...node,
    metadata: { ...node.metadata, name },
    spec: { ...spec, storage: { ...storage, ...volumes } },
  };
}

/** Marks the claim of each replacement that has a role, for {@link namesInPlaceOf} to find. */
export function markReplacements(
  members: readonly Member[],
  claims: readonly KubeObject[],
): Action[] {
  return members.flatMap(({ name, role }) => {
    if (!role || generationOf(name) === 0) return [];
    const claim = claims.find(({ metadata }) => metadata.name === metadataClaimNameOf(name));
    if (!claim || claim.metadata.annotations?.[NODE_ID_ANNOTATION] === role.id) return [];
    const patch = { metadata: { annotations: { [NODE_ID_ANNOTATION]: role.id } } };
    return action(`mark the claim of ${name}`, (client) =>
      client.patch(kinds.PersistentVolumeClaim, claim, patch),
    );
  });
}
