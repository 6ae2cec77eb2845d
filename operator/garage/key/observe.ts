import { idOf } from '../../../constructs/child.js';
import type { KeySecretProps } from '../../../constructs/garage/secrets.js';
import {
  BUCKET,
  type GarageBucketResource,
  type GarageKeyResource,
} from '../../../crds/garage/index.js';
import type { View } from '../../controller.js';
import type { KeyInfo, ListedBucket } from '../admin/types.js';
import { asksOfBucket, asksOfKey, follow, hasSay } from '../asks.js';
import { checkGrant, connect, type Connection, Obstacle } from '../connection.js';
import { type Ask, type Counterpart, counterpartOf } from '../rights.js';
import { identify, type Identity, rivalOf } from './identity.js';

export interface Sight extends Connection {
  readonly identity: Identity;
  readonly asks: readonly Ask[];
  readonly theirs: Counterpart;
  readonly bucket?: KeySecretProps['bucket'];
}

/** @throws what `asObstacle` takes. */
export async function look(key: GarageKeyResource, view: View): Promise<Sight> {
  checkGrant(view, key);
  const connection = await connect(view, key);
  const identity = await identify(view, key, connection);
  const { info } = identity;
  if (!info) return { ...connection, identity, asks: [], theirs: { asks: [], recorded: [] } };
  const rival = rivalOf(view, key, info.accessKeyId);
  if (rival)
    throw new Obstacle('KeyClaimed', `${idOf(rival)} already manages the key ${info.accessKeyId}`);

  const theirs = askedByBuckets(view, key, info);
  const { allBuckets, bucketPermissions } = key.spec;
  const buckets =
    (allBuckets ?? bucketPermissions)
      ? await connection.api.get<ListedBucket[]>('ListBuckets')
      : [];
  const asks = asksOfKey(view, key, buckets);
  const listed = buckets.find(({ id }) => id === asks[0]?.subject);
  return { ...connection, identity, asks, theirs, bucket: onlyBucketOf(view, key, listed) };
}

function askedByBuckets(view: View, key: GarageKeyResource, info: KeyInfo): Counterpart {
  // With `allBuckets`, any new bucket should wake the key.
  const concerns = ({ status }: GarageBucketResource) =>
    key.spec.allBuckets !== undefined ||
    info.buckets.some(({ id }) => id === status?.bucketId) ||
    (status?.keys ?? []).some(({ keyId }) => keyId === info.accessKeyId);
  const buckets = view.list(BUCKET, concerns, 'everywhere').filter((each) => hasSay(view, each));
  return counterpartOf(
    info.accessKeyId,
    buckets.map((bucket) => ({
      id: bucket.status?.bucketId,
      asks: asksOfBucket(view, bucket),
      record: bucket.status?.managedKeyGrants,
    })),
  );
}

function onlyBucketOf(
  view: View,
  key: GarageKeyResource,
  listed: ListedBucket | undefined,
): Sight['bucket'] {
  const [only, ...others] = key.spec.bucketPermissions ?? [];
  if (!only || others.length > 0) return undefined;
  const named =
    only.bucketRef && (follow(view, key, BUCKET, only.bucketRef) as GarageBucketResource | string);
  if (typeof named === 'object')
    return { name: named.status?.globalAlias, websiteUrl: named.status?.websiteUrl };
  return { name: only.globalAlias ?? listed?.globalAliases[0] };
}
