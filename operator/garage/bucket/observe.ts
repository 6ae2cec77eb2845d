import {
  aliasOf,
  BUCKET,
  type GarageBucketResource,
  type GarageKeyResource,
  KEY,
} from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import type { View } from '../../controller.js';
import type { AdminApi } from '../admin/api.js';
import type { BucketInfo } from '../admin/types.js';
import { askKey, asksOfBucket, asksOfKey, hasSay } from '../asks.js';
import { isOlder } from '../common.js';
import { checkGrant, connect, type Connection } from '../connection.js';
import { type Ask, type Counterpart, counterpartOf } from '../rights.js';
import { observeRules, type RulesReading } from './lifecycle.js';

/** A restore from backup drops the status, and the alias alone may since name another bucket. */
export const BUCKET_ID_ANNOTATION = 'glance-operator/bucket-id';

export interface Sight extends Connection {
  /** Absent only if Garage said that there is no such bucket. */
  readonly info?: BucketInfo;
  /** The GarageBucket that has the better claim to it. */
  readonly rival?: GarageBucketResource;
  readonly asks: readonly Ask[];
  readonly theirs: Counterpart;
  readonly localAliases: readonly (Ask & { readonly alias: string })[];
  readonly rules: RulesReading;
  readonly servesRoutes: boolean;
}

export function recordedIdOf({ status, metadata }: GarageBucketResource): string | undefined {
  return status?.bucketId ?? metadata.annotations?.[BUCKET_ID_ANNOTATION];
}

export function pinnedIdOf(bucket: GarageBucketResource): string | undefined {
  const { bucketId } = bucket.spec;
  return recordedIdOf(bucket) ?? (bucketId === '' ? undefined : bucketId);
}

export async function lookUp(
  api: AdminApi,
  id: string | undefined,
  aliases: readonly (string | undefined)[],
): Promise<BucketInfo | undefined> {
  if (id) return api.find('GetBucketInfo', { id });
  for (const globalAlias of new Set(aliases)) {
    const info = globalAlias && (await api.find<BucketInfo>('GetBucketInfo', { globalAlias }));
    if (info) return info;
  }
  return undefined;
}

/** Of two that have recorded one bucket, the older keeps it. */
export function rivalOf(
  view: View,
  bucket: GarageBucketResource,
  id: string,
): GarageBucketResource | undefined {
  const holds = (each: GarageBucketResource) => each.status?.bucketId === id;
  return view
    .list(BUCKET, holds, 'everywhere')
    .find(
      (other) =>
        other.metadata.uid !== bucket.metadata.uid && (!holds(bucket) || isOlder(other, bucket)),
    );
}

/** @throws what `asObstacle` takes. */
export async function look(bucket: GarageBucketResource, view: View): Promise<Sight> {
  checkGrant(view, bucket);
  const connection = await connect(view, bucket);
  const aliases = [bucket.status?.pendingGlobalAlias, aliasOf(bucket)];
  const info = await lookUp(connection.api, pinnedIdOf(bucket), aliases);
  return {
    ...connection,
    info,
    rival: info && rivalOf(view, bucket, info.id),
    asks: asksOfBucket(view, bucket),
    theirs: info ? askedByKeys(view, info) : { asks: [], recorded: [] },
    localAliases: (bucket.spec.localAliases ?? []).map(({ keyRef, alias }) => ({
      ...askKey(view, bucket, { name: keyRef }, {}),
      alias,
    })),
    rules: await observeRules(bucket, connection, info),
    servesRoutes: !bucket.spec.websiteExposure?.gateway || view.serves(kinds.HTTPRoute),
  };
}

function askedByKeys(view: View, info: BucketInfo): Counterpart {
  const hasRights = ({ status }: GarageKeyResource) =>
    info.keys.some(({ accessKeyId }) => accessKeyId === status?.keyId) ||
    (status?.buckets ?? []).some(({ bucketId }) => bucketId === info.id);
  const keys = view.list(KEY, hasRights, 'everywhere').filter((key) => hasSay(view, key));
  return counterpartOf(
    info.id,
    keys.map((key) => ({
      id: key.status?.keyId,
      asks: asksOfKey(view, key, [info]),
      record: key.status?.managedBucketGrants,
    })),
  );
}
