import {
  BUCKET,
  CLUSTER,
  type GarageBucketResource,
  type GarageKeyResource,
  garageReferenceGrantKind,
  type GarageReferenceGrantResource,
  KEY,
} from '../../crds/garage/index.js';
import type { KubeObject } from '../../crds/object.js';
import { type Controller, fails, holds } from '../controller.js';
import { allows, type Target, targetOf } from './references.js';

type Referrer = GarageBucketResource | GarageKeyResource;

function targetsOf(from: Referrer): Target[] {
  const {
    clusterRef,
    keyPermissions = [],
    bucketPermissions = [],
  }: Partial<
    Pick<GarageBucketResource['spec'], 'keyPermissions'> &
      Pick<GarageKeyResource['spec'], 'bucketPermissions'>
  > &
    Pick<Referrer['spec'], 'clusterRef'> = from.spec;
  return [
    targetOf(from, CLUSTER, clusterRef),
    ...keyPermissions.map(({ keyRef }) => targetOf(from, KEY, keyRef)),
    ...bucketPermissions.flatMap(({ bucketRef }) =>
      bucketRef ? [targetOf(from, BUCKET, bucketRef)] : [],
    ),
  ];
}

/** A grant is enforced by those who need it. This only reports who they are. */
export const grantController: Controller<GarageReferenceGrantResource, readonly KubeObject[]> = {
  kind: garageReferenceGrantKind,
  component: 'garagereferencegrant-controller',
  readiness: [],

  async observe(grant, world) {
    const view = await world.cluster(undefined);
    const { namespace } = grant.metadata;
    const refersHere = (from: Referrer) =>
      from.metadata.namespace !== namespace &&
      targetsOf(from).some((target) => target.namespace === namespace);
    return [BUCKET, KEY]
      .flatMap((kind) => view.list(kind, refersHere, 'everywhere'))
      .filter((from) => targetsOf(from).some((target) => allows(view, grant, from, target)));
  },

  plan(_grant, users) {
    const inUseBy = users
      .map(({ kind, metadata: { namespace, name } }) => ({ kind, namespace, name }))
      .sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
    const inUse =
      users.length > 0
        ? holds('InUse', 'Referenced', `it allows the references of ${users.length} resources`)
        : fails('InUse', 'Unreferenced', 'no resource needs it');
    return { conditions: [inUse], status: { inUseBy } };
  },
};
