import type { Construct } from 'constructs';
import * as crds from '../../crds/garage/index.js';
import { admit, CheckedResource, type ResourceInput } from '../admit.js';

/**
 * Checks a GarageCluster as a cluster would, and fills in its defaults.
 * @throws AdmissionError with every violation.
 */
export function defineGarageCluster(
  input: ResourceInput<crds.GarageClusterSpecInput>,
): crds.GarageClusterResource {
  return admit(crds.garageClusterKind, input);
}

/** A GarageCluster resource, for the operator. */
export class KubeGarageCluster extends CheckedResource {
  constructor(scope: Construct, id: string, props: ResourceInput<crds.GarageClusterSpecInput>) {
    super(scope, id, crds.garageClusterKind, props);
  }
}

/** A GarageNode resource, for the operator. */
export class KubeGarageNode extends CheckedResource {
  constructor(scope: Construct, id: string, props: ResourceInput<crds.GarageNodeSpecInput>) {
    super(scope, id, crds.garageNodeKind, props);
  }
}

/** A GarageBucket resource, for the operator. */
export class KubeGarageBucket extends CheckedResource {
  constructor(scope: Construct, id: string, props: ResourceInput<crds.GarageBucketSpecInput>) {
    super(scope, id, crds.garageBucketKind, props);
  }
}

/** A GarageKey resource, for the operator. */
export class KubeGarageKey extends CheckedResource {
  constructor(scope: Construct, id: string, props: ResourceInput<crds.GarageKeySpecInput>) {
    super(scope, id, crds.garageKeyKind, props);
  }
}

/** A GarageAdminToken resource, for the operator. */
export class KubeGarageAdminToken extends CheckedResource {
  constructor(scope: Construct, id: string, props: ResourceInput<crds.GarageAdminTokenSpecInput>) {
    super(scope, id, crds.garageAdminTokenKind, props);
  }
}

/** A GarageReferenceGrant resource, for the operator. */
export class KubeGarageReferenceGrant extends CheckedResource {
  constructor(scope: Construct, id: string, props: ResourceInput<crds.GarageReferenceGrantSpec>) {
    super(scope, id, crds.garageReferenceGrantKind, props);
  }
}
