import { garageBucketKind, type GarageBucketResource, OWNS } from '../../../crds/garage/index.js';
import { messageOf } from '../../../stacks/api/errors.js';
import type { Controller, DeletionPlan, Surroundings } from '../../controller.js';
import { hasCode } from '../admin/api.js';
import { parenthood } from '../common.js';
import { asObstacle, checkGrant, connect } from '../connection.js';
import { blocked, DELETING, despite } from '../deletion.js';
import { PERMISSIONS_READY } from '../rights.js';
import { LIFECYCLE } from './lifecycle.js';
import { look, lookUp, recordedIdOf, rivalOf } from './observe.js';
import { BUCKET_READY, type Observation, plan } from './plan.js';

export const bucketController: Controller<GarageBucketResource, Observation> = {
  kind: garageBucketKind,
  component: 'garagebucket-controller',
  readiness: [BUCKET_READY, PERMISSIONS_READY, LIFECYCLE],
  parent: parenthood(garageBucketKind, OWNS.bucket, (bucket, _children, world) =>
    planDeletion(bucket, world).catch((error: unknown) => despite(asObstacle(error))),
  ),
  async observe(bucket, world) {
    const sight = await look(bucket, await world.cluster(undefined)).catch(asObstacle);
    return { sight, children: world.children, results: world.results };
  },
  plan,
};

async function planDeletion(
  bucket: GarageBucketResource,
  world: Surroundings,
): Promise<DeletionPlan> {
  const [recorded, pending] = [recordedIdOf(bucket), bucket.status?.pendingGlobalAlias];
  if (bucket.spec.deletionPolicy === 'Retain' || !(recorded ?? pending)) return {};
  const view = await world.cluster(undefined);
  checkGrant(view, bucket);
  const { api } = await connect(view, bucket);
  const info = await lookUp(api, recorded, [pending]);
  if (!info || rivalOf(view, bucket, info.id)) return {};

  // Garage is the judge of emptiness: its count of objects lags, and leaves out K2V items.
  const removal = {
    id: 'delete the bucket',
    run: () =>
      api.post('DeleteBucket', {}, { id: info.id }).then(
        () => undefined,
        (error: unknown) =>
          hasCode(error, 'BucketNotEmpty')
            ? [
                'BucketNotEmpty',
                `bucket ${info.id} is not empty; empty it, or set spec.deletionPolicy to Retain`,
              ]
            : ['GarageRefused', messageOf(error)],
      ),
  };
  const refusal = world.results.get(removal.id)?.value as [string, string] | undefined;
  return { ...(refusal ? blocked(...refusal) : DELETING), actions: [removal] };
}
