/**
 * Reads a key from Garage, together with the buckets and grants that concern it. It runs in a query,
 * and `plan.ts` gets its result.
 */
import { namespaceOf } from '../../../../constructs/garage/names.js';
import type { KeySecretProps } from '../../../../constructs/garage/secrets.js';
import {
  BUCKET,
  type GarageBucketResource,
  type GarageKeyResource,
  KEY,
} from '../../../../crds/garage/index.js';
import { idOf } from '../../../../crds/object.js';
import type { Reader } from '../../../sdk/index.js';
import type { KeyInfo } from '../admin/types.js';
import { requestsOfKey, isAuthorized, type Resolver, resolverOf } from '../permission-requests.js';
import { BucketAccess } from '../bucket-access.js';
import type { KnownBucket } from '../bucket-namespaces.js';
import {
  asConditionError,
  checkGrant,
  connect,
  type Connection,
  ConditionError,
} from '../connection.js';
import { isTarget, pathOf, refusalOf, targetOf } from '../references.js';
import { type PermissionRequest, type Counterpart, counterpartOf } from '../rights.js';
import { inSameGarage } from '../same-garage.js';
import { type Exposure, exposureOf } from './exposure.js';
import { identify, type Identity, conflictingKeyOf } from './identity.js';
import { importMismatchOf } from './import.js';

export interface KeyState extends Connection {
  readonly identity: Identity;
  readonly requests: readonly PermissionRequest[];
  readonly counterpart: Counterpart;
  readonly bucket?: KeySecretProps['bucket'];
  readonly exposure?: Exposure;
  /** How the source of an imported key differs from the key. */
  readonly mismatch?: string;
}

export async function readKey(key: GarageKeyResource, reader: Reader): Promise<KeyState> {
  checkGrant(reader, key);
  const connection = await connect(reader, key);
  const identity = await identify(reader, key, connection);
  const { info } = identity;
  if (!info)
    return { ...connection, identity, requests: [], counterpart: { requests: [], recorded: [] } };
  const conflicting = conflictingKeyOf(reader, key, info.accessKeyId);
  if (conflicting)
    throw new ConditionError(
      'KeyClaimed',
      `${idOf(conflicting)} already manages the key ${info.accessKeyId}`,
    );

  // The key works without this check, so a Secret that the check lacks must not fail the key.
  const exposure = await exposureOf(reader, key, connection, info).catch(asConditionError);
  return {
    ...connection,
    identity,
    ...(await resolvePermissions(reader, key, connection, info)),
    mismatch: await importMismatchOf(reader, key, info),
    counterpart: requestedByBuckets(reader, key, info),
    exposure: exposure instanceof ConditionError ? undefined : exposure,
  };
}

/**
 * Listing every bucket is costly, so that is done only if the key's own buckets do not resolve the
 * spec.
 */
async function resolvePermissions(
  reader: Reader,
  key: GarageKeyResource,
  { api, cluster }: Connection,
  info: KeyInfo,
): Promise<Pick<KeyState, 'requests' | 'bucket'>> {
  const { allBuckets, bucketPermissions = [] } = key.spec;
  const refs = bucketPermissions.flatMap(({ bucketRef }) => bucketRef ?? []);
  const resolve = resolverOf<GarageBucketResource>(reader, key, BUCKET, refs);
  const among = (buckets: readonly KnownBucket[]) => {
    const requests = requestsOfKey(
      key,
      new BucketAccess(reader, namespaceOf(cluster), buckets),
      resolve,
    );
    const listed = buckets.find(({ id }) => id === requests[0]?.subject);
    return { requests, bucket: onlyBucketOf(key, resolve, listed) };
  };
  if (!allBuckets) {
    const result = among(info.buckets.map(({ id, globalAliases }) => ({ id, globalAliases })));
    if (result.requests.every(({ subject }) => subject)) return result;
  }
  return among(await api.get<KnownBucket[]>('ListBuckets'));
}

function requestedByBuckets(reader: Reader, key: GarageKeyResource, info: KeyInfo): Counterpart {
  const id = info.accessKeyId;
  const accessible = new Set(info.buckets.map((bucket) => bucket.id));
  // With `allBuckets`, any new bucket should wake the key.
  const concerns = ({ status }: GarageBucketResource) =>
    key.spec.allBuckets !== undefined ||
    accessible.has(status?.bucketId ?? '') ||
    (status?.keys ?? []).some(({ keyId }) => keyId === id);
  const buckets = reader
    .list(BUCKET, concerns, 'everywhere')
    .filter(({ status }) => status?.phase !== 'Failed')
    .filter((bucket) => inSameGarage(reader, key, bucket) && isAuthorized(reader, bucket));
  const requestsOf = (bucket: GarageBucketResource) =>
    (bucket.spec.keyPermissions ?? []).flatMap(({ keyRef, ...access }) => {
      const target = targetOf(bucket, KEY, keyRef);
      const counts = isTarget(target, key) && !refusalOf(reader, bucket, target);
      return counts ? [{ via: pathOf(target), access, subject: id }] : [];
    });
  return counterpartOf(
    id,
    buckets.map((bucket) => ({
      id: bucket.status?.bucketId,
      requests: requestsOf(bucket),
      record: bucket.status?.managedKeyGrants,
    })),
  );
}

function onlyBucketOf(
  key: GarageKeyResource,
  resolve: Resolver<GarageBucketResource>,
  listed: KnownBucket | undefined,
): KeyState['bucket'] {
  const [only, ...others] = key.spec.bucketPermissions ?? [];
  if (!only || others.length > 0) return undefined;
  const named = only.bucketRef && resolve(only.bucketRef);
  if (typeof named === 'object')
    return { name: named.status?.globalAlias, websiteUrl: named.status?.websiteUrl };
  return { name: only.globalAlias ?? listed?.globalAliases[0] };
}
