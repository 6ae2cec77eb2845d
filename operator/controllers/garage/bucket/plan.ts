/**
 * The plan of a GarageBucket. It creates a bucket that is missing, reports one that the resource may
 * not manage, and otherwise makes the bucket match the spec.
 */
import { namespaceOf } from '../../../../constructs/garage/names.js';
import { aliasOf, type GarageBucketResource } from '../../../../crds/garage/index.js';
import { idOf } from '../../../../crds/object.js';
import { type Action, type Plan, PlanBuilder } from '../../../sdk/index.js';
import { newNamespaceAlias } from '../bucket-namespaces.js';
import {
  action,
  scheduleActions,
  RECHECK_MS,
  reportRefusedAnnotations,
  type ActionResults,
  RETRY_MS,
} from '../common.js';
import { type Connection, ConditionError, recordedClusterRefOf } from '../connection.js';
import type { Observation } from '../querying-controller.js';
import { BUCKET_ID_ANNOTATION, RECORDS_ANNOTATION } from '../records.js';
import { type PermissionRequest, planRights } from '../rights.js';
import { planCleanup } from './cleanup.js';
import { pinnedIdOf, recordedIdOf } from './identity.js';
import { planLifecycle } from './lifecycle.js';
import { reportLookupFaults } from './lookup-faults.js';
import { reportQuota } from './quota.js';
import { mirrorOf, restoredStatusOf } from './records.js';
import { configActions, globalAliasActions, localAliasActions } from './settings.js';
import { statusOf } from './status.js';
import type { BucketPlanBuilder, BucketState, ExistingBucket } from './types.js';
import { planExposure } from './website.js';

export const BUCKET_READY = 'BucketReady';

interface BucketObservation extends Observation<BucketState> {
  readonly now: Date;
}

export function plan(
  bucket: GarageBucketResource,
  read: Observation<BucketState>,
  now: Date,
): Plan {
  const observed = { ...read, now };
  const { state } = observed;
  if (state instanceof ConditionError || !state.info) return planMissing(bucket, state, observed);
  const conflict = conflictOf(bucket, state);
  return conflict
    ? planConflict(bucket, state, conflict, observed)
    : planExisting(bucket, state, observed);
}

/** @param managed The bucket, if it exists and this resource may change it. */
function newPlanBuilder(
  bucket: GarageBucketResource,
  observed: BucketObservation,
  managed?: ExistingBucket,
): BucketPlanBuilder {
  const builder = new PlanBuilder(bucket, observed.children);
  reportLookupFaults(builder, observed.state);
  planCleanup(
    builder,
    managed ?? { waitingFor: `the condition ${BUCKET_READY} is False` },
    observed,
  );
  reportRefusedAnnotations(builder);
  builder.requeueAfterMs = RECHECK_MS;
  return builder;
}

function planMissing(
  bucket: GarageBucketResource,
  state: Connection | ConditionError,
  observed: BucketObservation,
): Plan {
  const builder = newPlanBuilder(bucket, observed);
  const id = pinnedIdOf(bucket);
  builder.status.phase = 'Pending';
  if (state instanceof ConditionError) {
    if (state.reason === 'GarageUnavailable') builder.requeueAfterMs = RETRY_MS;
    builder.markFalse(BUCKET_READY, state.reason, state.message);
  } else if (id) {
    const advice =
      'no empty one is made in its place; to get one, delete this resource and create it without bucketId';
    builder.status.phase = 'Failed';
    builder.warn(BUCKET_READY, 'BucketMissing', `Garage has no bucket ${id}, and ${advice}`);
  } else if (state.closed)
    builder.markFalse(BUCKET_READY, state.closed.reason, state.closed.message);
  else if (!bucket.metadata.deletionTimestamp) create(builder, state, observed.results);
  return builder.build({ gated: true });
}

/** The aliases are part of the call, so a bucket that was made but never recorded is found again. */
function create(
  builder: BucketPlanBuilder,
  { api, cluster }: Connection,
  results: ActionResults,
): void {
  const globalAlias = aliasOf(builder.resource);
  const namespace = namespaceOf(builder.resource);
  Object.assign(builder.status, { phase: 'Creating', pendingGlobalAlias: globalAlias });
  const creation = action(`create the bucket ${globalAlias}`, async () => {
    const isTenant = namespace !== namespaceOf(cluster);
    const localAlias = isTenant ? await newNamespaceAlias(api, namespace) : undefined;
    await api.post('CreateBucket', { globalAlias, localAlias });
  });
  scheduleActions(builder, BUCKET_READY, [creation], results);
}

function conflictOf(
  bucket: GarageBucketResource,
  found: ExistingBucket,
): ConditionError | undefined {
  const { info, conflicting, refusal } = found;
  if (refusal) return new ConditionError('ReferenceNotGranted', refusal);
  if (bucket.spec.bucketId && bucket.spec.bucketId !== info.id) {
    const message = `spec.bucketId cannot move this resource off bucket ${info.id}`;
    return new ConditionError('BucketIdChanged', message);
  }
  return (
    conflicting &&
    new ConditionError('BucketClaimed', `${idOf(conflicting)} already manages bucket ${info.id}`)
  );
}

function planConflict(
  bucket: GarageBucketResource,
  found: ExistingBucket,
  { reason, message }: ConditionError,
  observed: BucketObservation,
): Plan {
  const builder = newPlanBuilder(bucket, observed);
  builder.status.phase = 'Failed';
  builder.warn(BUCKET_READY, reason, message);
  if (bucket.status?.bucketId) {
    // Without this, the bucket would count as this namespace's once the older resource is gone.
    if (found.madeForNamespace === false) builder.status.madeForNamespace = false;
    if (found.refusal) planGrants(builder, found, [], observed.results);
  }
  return builder.build({ gated: true });
}

function planExisting(
  stored: GarageBucketResource,
  found: ExistingBucket,
  observed: BucketObservation,
): Plan {
  const { results } = observed;
  const { info, requests, localAliases, madeForNamespace } = found;
  const restored = restoredStatusOf(stored, info);
  const bucket = { ...stored, status: { observedGeneration: -1, ...stored.status, ...restored } };
  const builder = newPlanBuilder(bucket, observed, found);
  if (!recordedIdOf(bucket)) {
    const reason = bucket.status.pendingGlobalAlias ? 'BucketCreated' : 'BucketAdopted';
    builder.recordEvent('Normal', reason, `this resource now manages bucket ${info.id}`);
  }
  Object.assign(builder.status, restored, statusOf(found, aliasOf(bucket)), {
    clusterRef: recordedClusterRefOf(bucket),
    madeForNamespace: madeForNamespace === 'unmarked' ? undefined : madeForNamespace,
  });

  const actions = [
    ...(madeForNamespace === 'unmarked' ? [recordNamespace(bucket, found)] : []),
    ...globalAliasActions(builder, found),
    ...localAliasActions(builder, found),
    ...configActions(bucket, found),
  ];
  const configured =
    scheduleActions(builder, BUCKET_READY, actions, results) &&
    builder.markTrue(BUCKET_READY, 'Configured', 'the bucket is as the spec asks');
  const granted = planGrants(builder, found, [...requests, ...localAliases], results);
  const rulesApplied = planLifecycle(builder, found, results);
  planExposure(builder, found);
  reportQuota(builder, info);
  builder.status.phase = configured && granted && rulesApplied ? 'Ready' : 'Pending';
  builder.annotations[BUCKET_ID_ANNOTATION] = info.id;
  builder.annotations[RECORDS_ANNOTATION] = mirrorOf({ ...bucket.status, ...builder.status });
  return builder.build({ gated: false });
}

function recordNamespace(bucket: GarageBucketResource, { api, info }: ExistingBucket): Action {
  return action('record the namespace of the bucket', async () => {
    const { accessKeyId, alias } = await newNamespaceAlias(api, namespaceOf(bucket));
    await api.post('AddBucketAlias', { bucketId: info.id, accessKeyId, localAlias: alias });
  });
}

function planGrants(
  builder: BucketPlanBuilder,
  { api, info, counterpart }: ExistingBucket,
  requests: readonly PermissionRequest[],
  results: ActionResults,
): boolean {
  const { record, isComplete } = planRights(
    builder,
    {
      requests,
      counterpart,
      actual: new Map(info.keys.map(({ accessKeyId, permissions }) => [accessKeyId, permissions])),
      record: builder.resource.status?.managedKeyGrants ?? [],
    },
    { api, results, pairWith: (accessKeyId) => ({ bucketId: info.id, accessKeyId }) },
  );
  builder.status.managedKeyGrants = record;
  return isComplete;
}
