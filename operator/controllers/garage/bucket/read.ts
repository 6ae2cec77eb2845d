/**
 * Reads a bucket from Garage, together with the keys and grants that concern it. It runs in a query,
 * and `plan.ts` gets its result.
 */
import {
  aliasOf,
  BUCKET,
  type GarageBucketResource,
  type GarageKeyResource,
  KEY,
  type Ref,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import type { Reader } from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import type { BucketInfo } from '../admin/types.js';
import { requestsOfBucket, requestsOfKey, isAuthorized } from '../permission-requests.js';
import { isReservedKeyId, type LocalAlias } from '../bucket-namespaces.js';
import { checkGrant, connect } from '../connection.js';
import { isTarget, refusalOf, targetOf } from '../references.js';
import { type Counterpart, counterpartOf } from '../rights.js';
import { inSameGarage } from '../same-garage.js';
import { type Eligibility, eligibilityOf, listingOf, lookUp, pinnedIdOf } from './identity.js';
import { observeRules } from './lifecycle.js';
import { rethrowLookupError } from './lookup-faults.js';
import { restoredStatusOf } from './records.js';
import type { AliasRequest, BucketState } from './types.js';

export async function readBucket(
  bucket: GarageBucketResource,
  reader: Reader,
): Promise<BucketState> {
  checkGrant(reader, bucket);
  const connection = await connect(reader, bucket);
  const { spec, status } = bucket;
  const aliases = [status?.pendingGlobalAlias, aliasOf(bucket)];
  const info = await lookUp(connection.api, pinnedIdOf(bucket), aliases).catch(rethrowLookupError);
  if (!info) return connection;

  const eligibility = await eligibilityOf(reader, bucket, connection, info);
  const localAliases = aliasRequestsOf(reader, bucket);
  const made = status?.managedLocalAliases ?? restoredStatusOf(bucket, info).managedLocalAliases;
  const keyIds = [
    ...localAliases.map(({ subject }) => subject),
    ...(made ?? []).map(({ keyId }) => keyId),
  ];
  const actualLocalAliases = await localAliasesOf(connection.api, info, keyIds);
  const rules = eligibility.refusal ? {} : await observeRules(bucket, connection, info);
  // The keys are read after the last call to Garage, since a later change to one discards this result.
  return {
    ...connection,
    ...eligibility,
    info,
    requests: requestsOfBucket(reader, bucket, spec.keyPermissions ?? []),
    counterpart: requestedByKeys(reader, bucket, info, eligibility),
    localAliases,
    actualLocalAliases,
    rules,
    servesRoutes: !spec.websiteExposure?.gateway || reader.serves(kinds.HTTPRoute),
  };
}

function aliasRequestsOf(reader: Reader, bucket: GarageBucketResource): AliasRequest[] {
  const entries = bucket.spec.localAliases ?? [];
  const permissions = entries.map(({ keyRef }) => ({ keyRef: { name: keyRef } }));
  return requestsOfBucket(reader, bucket, permissions).map((request, index) => ({
    ...request,
    alias: entries[index]?.alias ?? '',
  }));
}

/** `info` omits the aliases of keys that have no rights. Only for such a key is every bucket listed. */
async function localAliasesOf(
  api: AdminApi,
  info: BucketInfo,
  keyIds: readonly (string | undefined)[],
): Promise<readonly LocalAlias[]> {
  const reported = new Set(info.keys.map(({ accessKeyId }) => accessKeyId));
  const aliases = keyIds.some((id) => id && !reported.has(id))
    ? ((await listingOf(api, info)).localAliases ?? [])
    : info.keys.flatMap(({ accessKeyId, bucketLocalAliases }) =>
        bucketLocalAliases.map((alias) => ({ accessKeyId, alias })),
      );
  return aliases.filter(({ accessKeyId }) => !isReservedKeyId(accessKeyId));
}

function requestedByKeys(
  reader: Reader,
  bucket: GarageBucketResource,
  info: BucketInfo,
  { access }: Eligibility,
): Counterpart {
  const keyIds = new Set(info.keys.map(({ accessKeyId }) => accessKeyId));
  const hasRights = ({ status }: GarageKeyResource) =>
    keyIds.has(status?.keyId ?? '') ||
    (status?.buckets ?? []).some(({ bucketId }) => bucketId === info.id);
  const keys = reader
    .list(KEY, hasRights, 'everywhere')
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .filter((key) => inSameGarage(reader, bucket, key) && isAuthorized(reader, key));
  const resolverFor = (key: GarageKeyResource) => (ref: Ref) => {
    const target = targetOf(key, BUCKET, ref);
    return isTarget(target, bucket) ? (refusalOf(reader, key, target) ?? bucket) : 'another bucket';
  };
  return counterpartOf(
    info.id,
    keys.map((key) => ({
      id: key.status?.keyId,
      requests: requestsOfKey(key, access, resolverFor(key)),
      record: key.status?.managedBucketGrants,
    })),
  );
}
