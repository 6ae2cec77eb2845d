import { garageKeyKind, type GarageKeyResource, OWNS } from '../../../crds/garage/index.js';
import type {
  Controller,
  ControllerContext,
  DeletionPlan,
  Surroundings,
} from '../../controller.js';
import { action, failureOf, parenthood } from '../common.js';
import { asObstacle, checkGrant, connect } from '../connection.js';
import { blocked, DELETING, despite } from '../deletion.js';
import { PERMISSIONS_READY } from '../rights.js';
import { identify, rivalOf } from './identity.js';
import { look } from './observe.js';
import { KEY_READY, type Observation, plan, SECRET_READY } from './plan.js';

/** None of these leaves a key that is this resource's to delete. */
const NOTHING_OF_OURS = ['KeyMissing', 'SecretMismatch'];

export function keyController({
  clusterDomain,
}: ControllerContext): Controller<GarageKeyResource, Observation> {
  return {
    kind: garageKeyKind,
    component: 'garagekey-controller',
    readiness: [KEY_READY, PERMISSIONS_READY, SECRET_READY],
    parent: parenthood(garageKeyKind, OWNS.key, (key, _children, world) =>
      planDeletion(key, world).catch((error: unknown) => {
        const obstacle = asObstacle(error);
        return NOTHING_OF_OURS.includes(obstacle.reason) ? {} : despite(obstacle);
      }),
    ),
    async observe(key, world) {
      const sight = await look(key, await world.cluster(undefined)).catch(asObstacle);
      return { sight, children: world.children, results: world.results, clusterDomain };
    },
    plan,
  };
}

async function planDeletion(key: GarageKeyResource, world: Surroundings): Promise<DeletionPlan> {
  const view = await world.cluster(undefined);
  // A key that was issued is revoked even if its grant has been withdrawn since.
  if (!key.status?.keyId) {
    if (key.spec.importKey ?? key.status?.phase !== 'Creating') return {};
    checkGrant(view, key);
  }
  const connection = await connect(view, key);
  const id = (await identify(view, key, connection)).info?.accessKeyId;
  if (!id || rivalOf(view, key, id)) return {};
  const actions = [action('delete the key', () => connection.api.post('DeleteKey', {}, { id }))];
  const failure = failureOf(actions, world.results);
  return { ...(failure ? blocked('GarageRefused', failure) : DELETING), actions };
}
