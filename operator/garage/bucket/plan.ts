import { idOf } from '../../../constructs/child.js';
import {
  aliasOf,
  type GarageBucketResource,
  laterInAnnotations,
} from '../../../crds/garage/index.js';
import type { Children, Plan } from '../../controller.js';
import { Draft } from '../../draft.js';
import { action, pursue, RECHECK_MS, reportLater, type Results, RETRY_MS } from '../common.js';
import { Obstacle } from '../connection.js';
import { planRights } from '../rights.js';
import { planLifecycle } from './lifecycle.js';
import { BUCKET_ID_ANNOTATION, pinnedIdOf, recordedIdOf, type Sight } from './observe.js';
import {
  type BucketDraft,
  configActions,
  type Found,
  globalAliasActions,
  localAliasActions,
} from './settings.js';
import { statusOf } from './status.js';
import { planExposure } from './website.js';

export const BUCKET_READY = 'BucketReady';

export interface Observation {
  readonly sight: Sight | Obstacle;
  readonly children: Children;
  readonly results: Results;
}

export function plan(
  bucket: GarageBucketResource,
  { sight, children, results }: Observation,
): Plan {
  const draft = new Draft(bucket, children);
  reportLater(draft, laterInAnnotations(bucket));
  draft.recheckAfterMs = RECHECK_MS;
  if (sight instanceof Obstacle) {
    draft.status.phase = 'Pending';
    if (sight.reason === 'GarageUnavailable') draft.recheckAfterMs = RETRY_MS;
    draft.fail(BUCKET_READY, sight.reason, sight.message);
    return draft.finish({ gated: true });
  }

  const { info } = sight;
  const conflict = conflictOf(bucket, sight);
  if (conflict) {
    draft.status.phase = 'Failed';
    draft.warn(BUCKET_READY, conflict.reason, conflict.message);
  } else if (info) configure(draft, { ...sight, info }, results);
  else create(draft, sight, results);
  return draft.finish({ gated: Boolean(conflict ?? !info) });
}

function conflictOf(bucket: GarageBucketResource, { info, rival }: Sight): Obstacle | undefined {
  const id = pinnedIdOf(bucket);
  if (bucket.spec.bucketId && bucket.spec.bucketId !== id) {
    return new Obstacle(
      'BucketIdChanged',
      `spec.bucketId cannot move this resource off bucket ${id ?? ''}`,
    );
  }
  if (id && !info) {
    const advice =
      'no empty one is made in its place; to get one, delete this resource and create it without bucketId';
    return new Obstacle('BucketMissing', `Garage has no bucket ${id}, and ${advice}`);
  }
  return (
    rival &&
    new Obstacle('BucketClaimed', `${idOf(rival)} already manages bucket ${info?.id ?? ''}`)
  );
}

/** The alias is part of the call, so a bucket that was made but never recorded is found again. */
function create(draft: BucketDraft, { api }: Sight, results: Results): void {
  const globalAlias = aliasOf(draft.resource);
  Object.assign(draft.status, { phase: 'Creating', pendingGlobalAlias: globalAlias });
  const creation = action(`create the bucket ${globalAlias}`, () =>
    api.post('CreateBucket', { globalAlias }),
  );
  pursue(draft, BUCKET_READY, [creation], results);
}

function configure(draft: BucketDraft, found: Found, results: Results): void {
  const bucket = draft.resource;
  const { api, info, asks, theirs, localAliases } = found;
  if (!recordedIdOf(bucket)) {
    const reason = bucket.status?.pendingGlobalAlias ? 'BucketCreated' : 'BucketAdopted';
    draft.announce('Normal', reason, `this resource now manages bucket ${info.id}`);
  }
  Object.assign(draft.status, statusOf(found, aliasOf(bucket)));
  draft.annotations[BUCKET_ID_ANNOTATION] = info.id;

  const actions = [
    ...globalAliasActions(draft, found),
    ...localAliasActions(draft, found),
    ...configActions(bucket, found),
  ];
  const configured =
    pursue(draft, BUCKET_READY, actions, results) &&
    draft.pass(BUCKET_READY, 'Configured', 'the bucket is as the spec asks');
  const rights = planRights(
    draft,
    {
      asks: [...asks, ...localAliases],
      theirs,
      actual: new Map(info.keys.map(({ accessKeyId, permissions }) => [accessKeyId, permissions])),
      record: bucket.status?.managedKeyGrants ?? [],
    },
    { api, results, pairWith: (accessKeyId) => ({ bucketId: info.id, accessKeyId }) },
  );
  draft.status.managedKeyGrants = rights.record;
  const ruled = planLifecycle(draft, found, results);
  planExposure(draft, found);
  draft.status.phase = configured && rights.settled && ruled ? 'Ready' : 'Pending';
}
