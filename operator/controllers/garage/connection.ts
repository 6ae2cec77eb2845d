/**
 * Follows the `clusterRef` of a bucket or key to an admin API that answers. Their queries call
 * `connect`, and every expected failure on the way is a `ConditionError`.
 */
import { InputError } from '../../../constructs/config/input-error.js';
import { sourcesOf } from '../../../constructs/config/sources.js';
import { readToken } from '../../../constructs/garage/credentials.js';
import { namespaceOf, s3UrlOf } from '../../../constructs/garage/names.js';
import {
  CLUSTER,
  type GarageClusterResource,
  hasTiers,
  isEdgeGateway,
  type Ref,
  SERVING_LABEL,
} from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import { conditionOf, type Reader } from '../../sdk/index.js';
import { AdminApi, AdminError } from './admin/api.js';
import { isBeingTornDown } from './common.js';
import { tokenRefusalOf } from './handle-token.js';
import { apiOf, podsOf, urlOf } from './pods.js';
import { pathOf, refusalOf, type Target, targetOf } from './references.js';
import { clusterTargetOf, type Dependent } from './same-garage.js';

export const ADMIN_API_READY = 'AdminApiReady';

export interface Connection {
  /** The GarageCluster that describes the Garage. It is never a handle on another GarageCluster. */
  readonly cluster: GarageClusterResource;
  /** The edge gateway that the resource names, through which its clients go. */
  readonly edge?: GarageClusterResource;
  readonly api: AdminApi;
  /** Where this process reaches the S3 API. */
  readonly s3Url: string;
  /** Why no new bucket or key may be made, while those that exist are still served. */
  readonly closed?: ConditionError;
}

/** An expected failure, which a plan reports as a False condition with this reason and message. */
export class ConditionError extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** Converts a failure of Garage or of an input for `.catch`, and throws any other error again. */
export function asConditionError(error: unknown): ConditionError {
  if (error instanceof ConditionError) return error;
  if (error instanceof AdminError) return new ConditionError('GarageUnavailable', error.message);
  if (error instanceof InputError) return new ConditionError('WaitingForSecret', error.message);
  throw error;
}

/** @throws ConditionError unless the resource may refer to its cluster. */
export function checkGrant(reader: Reader, resource: Dependent): void {
  const refusal = refusalOf(
    reader,
    resource,
    targetOf(resource, CLUSTER, resource.spec.clusterRef),
  );
  if (refusal) throw new ConditionError('ReferenceNotGranted', refusal);
}

/** The value of `status.clusterRef`, which ties the ids in a status to the Garage that gave them. */
export function recordedClusterRefOf(resource: Dependent): Ref {
  const { name, namespace } = clusterTargetOf(resource);
  return { name, namespace };
}

/** @throws ConditionError `ClusterNotFound` if the GarageCluster is missing or is being torn down. */
async function findCluster(reader: Reader, target: Target): Promise<GarageClusterResource> {
  const found = await reader.get<GarageClusterResource>(CLUSTER, target.name, target.namespace);
  if (found && !isBeingTornDown(found)) return found;
  throw new ConditionError(
    'ClusterNotFound',
    `GarageCluster ${pathOf(target)} ${found ? 'is being deleted' : 'not found'}`,
  );
}

export async function connect(reader: Reader, resource: Dependent): Promise<Connection> {
  const target = clusterTargetOf(resource);
  if (pathOf(target) !== pathOf(targetOf(resource, CLUSTER, resource.spec.clusterRef))) {
    const message = `spec.clusterRef cannot be changed; set it back to ${pathOf(target)}`;
    throw new ConditionError('ClusterChanged', message);
  }
  const named = await findCluster(reader, target);
  const inner = named.spec.connectTo?.clusterRef;
  // A handle's target is looked up in the handle's namespace, because no other has granted access.
  const cluster = inner ? await findCluster(reader, { ...target, name: inner.name }) : named;
  const deleted = [named, cluster].find(({ metadata }) => metadata.deletionTimestamp);
  const closed =
    deleted &&
    new ConditionError(
      'ClusterDeleting',
      `GarageCluster "${deleted.metadata.name}" is being deleted`,
    );
  const candidates = await connectionsTo(reader, cluster);
  const [only] = candidates;
  const connection = only && !hasTiers(cluster.spec) ? only : await firstToAnswer(candidates);
  return { ...connection, edge: isEdgeGateway(named.spec) ? named : undefined, closed };
}

/**
 * Returns the ways to call a Garage, from the caches. There are none unless its GarageCluster reports
 * it alive, which saves waiting for a dead one to time out.
 * @throws ConditionError in place of returning none.
 */
export async function connectionsTo(
  reader: Reader,
  cluster: GarageClusterResource,
): Promise<Connection[]> {
  const { status, message = 'it has no status yet' } = conditionOf(cluster, ADMIN_API_READY) ?? {};
  const waiting = (cause: string) =>
    new ConditionError('WaitingForCluster', `GarageCluster "${cluster.metadata.name}": ${cause}`);
  if (status !== 'True') throw waiting(message);
  if (!cluster.status?.layoutVersion) throw waiting('it has no layout yet');
  const throughEndpoint = async () => [
    { cluster, api: await handleApiOf(reader, cluster), s3Url: s3UrlOf(cluster).origin },
  ];
  if (!hasTiers(cluster.spec)) return throughEndpoint();

  const members = (cluster.status.members ?? []).filter(
    (each) => each.inLayout && !each.strangerId,
  );
  const pods = podsOf(reader, cluster).filter(
    ({ metadata }) =>
      metadata.labels?.[SERVING_LABEL] === 'true' &&
      members.some(({ observedPodUid }) => observedPodUid === metadata.uid),
  );
  const candidates = await Promise.all(
    pods.map(async (pod) => {
      const [api, s3Url] = [await apiOf(reader, pod), await urlOf(reader, pod, 's3')];
      return api && s3Url ? [{ cluster, api, s3Url }] : [];
    }),
  );
  if (candidates.flat().length > 0) return candidates.flat();
  if (cluster.spec.connectTo?.adminApiEndpoint) return throughEndpoint();
  throw waiting('none of its nodes is serving');
}

async function firstToAnswer(candidates: readonly Connection[]): Promise<Connection> {
  try {
    return await Promise.any(candidates.map((each) => each.api.ping().then(() => each)));
  } catch (error) {
    throw (error as AggregateError).errors[0];
  }
}

/** @throws ConditionError `TokenNotAllowed` unless the token may be sent to the handle's endpoint. */
export async function handleTokenOf(
  reader: Reader,
  cluster: GarageClusterResource,
): Promise<string> {
  const ref = cluster.spec.connectTo?.adminTokenSecretRef;
  if (!ref) {
    const message = `GarageCluster "${cluster.metadata.name}" has neither storage nor connectTo.adminTokenSecretRef`;
    throw new ConditionError('WaitingForCluster', message);
  }
  const secret = ref.name && (await reader.get(kinds.Secret, ref.name, namespaceOf(cluster)));
  const refusal = secret && tokenRefusalOf(cluster, secret);
  if (refusal) throw new ConditionError('TokenNotAllowed', refusal);
  return readToken(sourcesOf(secret ? [secret] : []), ref);
}

export async function handleApiOf(
  reader: Reader,
  cluster: GarageClusterResource,
): Promise<AdminApi> {
  return new AdminApi(
    cluster.spec.connectTo?.adminApiEndpoint ?? '',
    await handleTokenOf(reader, cluster),
  );
}
