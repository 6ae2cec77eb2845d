/** Turns the permissions in buckets' and keys' specs into ids. */
import {
  type Access,
  BUCKET,
  type BucketPermission,
  CLUSTER,
  type GarageBucketResource,
  type GarageKeyResource,
  KEY,
  type Ref,
} from '../../crds/garage/index.js';
import type { Kind } from '../../crds/kinds.js';
import type { KubeObject } from '../../crds/object.js';
import type { View } from '../controller.js';
import type { ListedBucket } from './admin/types.js';
import type { Dependent } from './connection.js';
import { isTarget, pathOf, refusalOf, targetOf } from './references.js';
import type { Ask } from './rights.js';

type Lister = Pick<View, 'list'>;

/** The object behind a reference, or why there is none. */
export function follow(view: Lister, from: KubeObject, kind: Kind, ref: Ref): KubeObject | string {
  const target = targetOf(from, kind, ref);
  const refusal = refusalOf(view, from, target);
  if (refusal) return refusal;
  const [found] = view.list(kind, (each) => isTarget(target, each), target);
  return found ?? `${kind.kind} ${pathOf(target)} not found`;
}

export function askKey(view: Lister, bucket: GarageBucketResource, ref: Ref, access: Access): Ask {
  const via = pathOf(targetOf(bucket, KEY, ref));
  const key = follow(view, bucket, KEY, ref) as GarageKeyResource | string;
  if (typeof key === 'string') return { via, access, problem: key };
  const subject = key.metadata.deletionTimestamp ? undefined : key.status?.keyId;
  return subject
    ? { via, access, subject }
    : { via, access, problem: `GarageKey ${via} has no key in Garage` };
}

export function asksOfBucket(view: Lister, bucket: GarageBucketResource): Ask[] {
  return (bucket.spec.keyPermissions ?? []).map(({ keyRef, ...access }) =>
    askKey(view, bucket, keyRef, access),
  );
}

/** @param buckets Those that the key's Garage has. */
export function asksOfKey(
  view: Lister,
  key: GarageKeyResource,
  buckets: readonly ListedBucket[],
): Ask[] {
  const { bucketPermissions = [], allBuckets: access } = key.spec;
  return [
    ...bucketPermissions.map((permission) => askBucket(view, key, permission, buckets)),
    ...(access ? buckets.map(({ id }) => ({ via: '*', access, subject: id })) : []),
  ];
}

function askBucket(
  view: Lister,
  key: GarageKeyResource,
  permission: BucketPermission,
  buckets: readonly ListedBucket[],
): Ask {
  const { bucketRef, bucketId, globalAlias = '', ...access } = permission;
  const via = bucketRef ? pathOf(targetOf(key, BUCKET, bucketRef)) : (bucketId ?? globalAlias);
  const named =
    bucketRef && (follow(view, key, BUCKET, bucketRef) as GarageBucketResource | string);
  if (typeof named === 'string') return { via, access, problem: named };
  const wanted = bucketId ?? named?.status?.bucketId;
  const found = buckets.find(
    ({ id, globalAliases }) => id === wanted || globalAliases.includes(globalAlias),
  );
  return found
    ? { via, access, subject: found.id }
    : { via, access, problem: `this Garage has no bucket for ${via}` };
}

/** Whether a resource's wishes count: it lives, and may refer to its cluster. */
export function hasSay(view: Lister, resource: Dependent): boolean {
  const cluster = targetOf(resource, CLUSTER, resource.spec.clusterRef);
  return !resource.metadata.deletionTimestamp && !refusalOf(view, resource, cluster);
}
