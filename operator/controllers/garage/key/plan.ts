/**
 * The plan of a GarageKey. It creates or imports a key that is missing, and otherwise makes its
 * settings, its rights and its Secret match the spec.
 */
import { KeySecret, type S3Credentials } from '../../../../constructs/garage/secrets.js';
import type { GarageKeyResource } from '../../../../crds/garage/index.js';
import { type Plan, PlanBuilder } from '../../../sdk/index.js';
import type { KeyInfo } from '../admin/types.js';
import {
  action,
  newScope,
  scheduleActions,
  RECHECK_MS,
  reportRefusedAnnotations,
  type ActionResults,
  RETRY_MS,
} from '../common.js';
import { ConditionError, recordedClusterRefOf } from '../connection.js';
import type { Observation } from '../querying-controller.js';
import { encodeRecords, RECORDS_ANNOTATION } from '../records.js';
import { planRights } from '../rights.js';
import { nameOf } from './identity.js';
import { importFirst, isImported } from './import.js';
import type { KeyState } from './read.js';
import { managesCreateBucket, recordsOf, updatesOf } from './settings.js';

export const KEY_READY = 'KeyReady';
export const SECRET_READY = 'SecretReady';

const FAILED_REASONS = ['KeyMissing', 'KeyClaimed', 'SecretMismatch', 'SecretNotImportable'];

interface KeyObservation extends Observation<KeyState> {
  readonly clusterDomain: string;
}

type KeyPlanBuilder = PlanBuilder<GarageKeyResource>;

export function plan(key: GarageKeyResource, observed: KeyObservation, now: Date): Plan {
  const { state, results } = observed;
  const builder = new PlanBuilder(key, observed.children);
  reportRefusedAnnotations(builder);
  const untilExpiry = Date.parse(key.spec.expiresAt ?? '') - now.getTime();
  // The extra second allows for Garage's clock being behind ours.
  builder.requeueAfterMs = untilExpiry > 0 ? Math.min(RECHECK_MS, untilExpiry + 1000) : RECHECK_MS;

  if (state instanceof ConditionError) {
    builder.status.phase = FAILED_REASONS.includes(state.reason) ? 'Failed' : 'Pending';
    if (state.reason === 'GarageUnavailable') builder.requeueAfterMs = RETRY_MS;
    builder.markFalse(KEY_READY, state.reason, state.message);
    return builder.build({ gated: true });
  }
  const { identity } = state;
  if (identity.info) configure(builder, state, identity.info, observed);
  else create(builder, state, identity.candidates, results);
  return builder.build({ gated: !identity.info });
}

function create(
  builder: KeyPlanBuilder,
  { api, closed }: KeyState,
  candidates: readonly S3Credentials[],
  results: ActionResults,
): void {
  if (closed) {
    builder.status.phase = 'Pending';
    builder.markFalse(KEY_READY, closed.reason, closed.message);
    return;
  }
  const key = builder.resource;
  builder.status.phase = 'Creating';
  // This annotation tells a later deletion to look for the key, even if the status has been lost.
  if (!isImported(key)) builder.annotations[RECORDS_ANNOTATION] = encodeRecords({ rights: [] });
  const creation = action('create the key', () => importFirst(api, nameOf(key), candidates));
  scheduleActions(builder, KEY_READY, [creation], results);
}

function configure(
  builder: KeyPlanBuilder,
  state: KeyState,
  info: KeyInfo,
  { results, clusterDomain }: KeyObservation,
): void {
  const key = builder.resource;
  const { api, cluster, requests, counterpart, bucket } = state;
  const usable =
    scheduleActions(builder, KEY_READY, updatesOf(key, info, api), results) &&
    reportKey(builder, info, state.mismatch);
  const rights = planRights(
    builder,
    {
      requests,
      counterpart,
      actual: new Map(info.buckets.map(({ id, permissions }) => [id, permissions])),
      record: recordsOf(key, info).rights,
    },
    { api, results, pairWith: (bucketId) => ({ bucketId, accessKeyId: info.accessKeyId }) },
  );

  const secret = new KeySecret(newScope(), 'Secret', {
    key,
    cluster: state.edge ?? cluster,
    credentials: info,
    bucket,
    clusterDomain,
  });
  const delivered = builder.write(secret)
    ? builder.markTrue(SECRET_READY, 'Written', `Secret ${secret.name} holds the credentials`)
    : builder.markFalse(SECRET_READY, 'Updating', `Secret ${secret.name} is being written`);
  const unready = state.mismatch ? 'Failed' : 'Pending';
  const phase = usable && rights.isComplete && delivered ? 'Ready' : unready;
  const createBucket = managesCreateBucket(key, info);
  builder.annotations[RECORDS_ANNOTATION] = encodeRecords({ rights: rights.record, createBucket });
  reportExposure(builder, state);
  Object.assign(builder.status, statusOf(info), {
    phase: info.expired ? 'Expired' : phase,
    secretRef: { name: secret.name, namespace: key.metadata.namespace },
    clusterWide: key.spec.allBuckets !== undefined,
    clusterRef: recordedClusterRefOf(key),
    imported: isImported(key),
    managedBucketGrants: rights.record,
    managedCreateBucket: createBucket,
  });
}

function reportKey(builder: KeyPlanBuilder, info: KeyInfo, mismatch: string | undefined): boolean {
  if (mismatch) return builder.warn(KEY_READY, 'SecretMismatch', mismatch);
  if (info.expired)
    return builder.warn(KEY_READY, 'Expired', `the key expired at ${info.expiration ?? ''}`);
  return builder.markTrue(KEY_READY, 'Configured', 'the key is as the spec asks');
}

function reportExposure(builder: KeyPlanBuilder, { exposure }: KeyState): void {
  if (!exposure) return;
  builder.status.exposed = exposure.exposed;
  if (!exposure.condition) return;
  const { type, status, reason, message } = exposure.condition;
  if (status !== 'True') {
    builder.markFalse(type, reason, message);
    return;
  }
  if (builder.changesCondition(type, reason, message))
    builder.recordEvent('Warning', type, message);
  builder.markTrue(type, reason, message);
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
