import { KeySecret } from '../../../constructs/garage/secrets.js';
import { type GarageKeyResource, laterInAnnotations } from '../../../crds/garage/index.js';
import type { Action, Children, Plan } from '../../controller.js';
import { Draft } from '../../draft.js';
import type { AdminApi } from '../admin/api.js';
import type { KeyInfo } from '../admin/types.js';
import {
  action,
  newScope,
  pursue,
  RECHECK_MS,
  reportLater,
  type Results,
  RETRY_MS,
} from '../common.js';
import { Obstacle } from '../connection.js';
import { planRights } from '../rights.js';
import { importFirst, nameOf } from './identity.js';
import type { Sight } from './observe.js';

export const KEY_READY = 'KeyReady';
export const SECRET_READY = 'SecretReady';

const FAULTS = ['KeyMissing', 'KeyClaimed', 'SecretMismatch'];

export interface Observation {
  readonly sight: Sight | Obstacle;
  readonly children: Children;
  readonly results: Results;
  readonly clusterDomain: string;
}

type KeyDraft = Draft<GarageKeyResource>;

export function plan(key: GarageKeyResource, observed: Observation, now: Date): Plan {
  const { sight, results } = observed;
  const draft = new Draft(key, observed.children);
  reportLater(draft, laterInAnnotations(key));
  const untilExpiry = Date.parse(key.spec.expiresAt ?? '') - now.getTime();
  // A second more, for Garage's clock.
  draft.recheckAfterMs = untilExpiry > 0 ? Math.min(RECHECK_MS, untilExpiry + 1000) : RECHECK_MS;

  if (sight instanceof Obstacle) {
    draft.status.phase = FAULTS.includes(sight.reason) ? 'Failed' : 'Pending';
    if (sight.reason === 'GarageUnavailable') draft.recheckAfterMs = RETRY_MS;
    draft.fail(KEY_READY, sight.reason, sight.message);
    return draft.finish({ gated: true });
  }
  const { api, identity } = sight;
  if (!identity.info) {
    draft.status.phase = 'Creating';
    pursue(
      draft,
      KEY_READY,
      [action('create the key', () => importFirst(api, nameOf(key), identity.candidates))],
      results,
    );
    return draft.finish({ gated: true });
  }
  configure(draft, sight, identity.info, observed);
  return draft.finish({ gated: false });
}

function configure(
  draft: KeyDraft,
  sight: Sight,
  info: KeyInfo,
  { results, clusterDomain }: Observation,
): void {
  const key = draft.resource;
  const { api, cluster, asks, theirs, bucket } = sight;
  const usable =
    pursue(draft, KEY_READY, updatesOf(key, info, api), results) &&
    (info.expired
      ? draft.warn(KEY_READY, 'Expired', `the key expired at ${info.expiration ?? ''}`)
      : draft.pass(KEY_READY, 'Configured', 'the key is as the spec asks'));
  const rights = planRights(
    draft,
    {
      asks,
      theirs,
      actual: new Map(info.buckets.map(({ id, permissions }) => [id, permissions])),
      record: key.status?.managedBucketGrants ?? [],
    },
    { api, results, pairWith: (bucketId) => ({ bucketId, accessKeyId: info.accessKeyId }) },
  );

  const secret = new KeySecret(newScope(), 'Secret', {
    key,
    cluster,
    credentials: info,
    bucket,
    clusterDomain,
  });
  const delivered = draft.write(secret)
    ? draft.pass(SECRET_READY, 'Written', `Secret ${secret.name} holds the credentials`)
    : draft.fail(SECRET_READY, 'Updating', `Secret ${secret.name} is being written`);
  const phase = usable && rights.settled && delivered ? 'Ready' : 'Pending';
  Object.assign(draft.status, statusOf(info), {
    phase: info.expired ? 'Expired' : phase,
    secretRef: { name: secret.name, namespace: key.metadata.namespace },
    clusterWide: key.spec.allBuckets !== undefined,
    managedBucketGrants: rights.record,
  });
}

function updatesOf(key: GarageKeyResource, info: KeyInfo, api: AdminApi): Action[] {
  const { expiresAt, permissions } = key.spec;
  const mayCreate = permissions?.createBucket ?? false;
  const instant = (time?: string | null) => (time ? Date.parse(time) : undefined);
  const isCurrent =
    info.name === nameOf(key) &&
    info.permissions.createBucket === mayCreate &&
    instant(info.expiration) === instant(expiresAt);
  const body = {
    name: nameOf(key),
    ...(expiresAt ? { expiration: expiresAt } : { neverExpires: true }),
    [mayCreate ? 'allow' : 'deny']: { createBucket: true },
  };
  return isCurrent
    ? []
    : [action('update the key', () => api.post('UpdateKey', body, { id: info.accessKeyId }))];
}

function statusOf(info: KeyInfo): Partial<GarageKeyResource['status']> {
  return {
    keyId: info.accessKeyId,
    accessKeyId: info.accessKeyId,
    createdAt: info.created ?? undefined,
    expiresAt: info.expiration ?? undefined,
    permissions: info.permissions,
    buckets: info.buckets
      .toSorted((a, b) => a.id.localeCompare(b.id))
      .map(({ id, globalAliases, localAliases, permissions }) => ({
        bucketId: id,
        globalAlias: globalAliases[0],
        localAlias: localAliases[0],
        ...permissions,
      })),
  };
}
