/** A component for each of the operator's custom resources. */
import type { ComponentResourceOptions as Options } from '@pulumi/pulumi';
import * as catalog from '../../crds/catalog/index.js';
import * as garage from '../../crds/garage/index.js';
import * as glance from '../../crds/glance/index.js';
import * as site from '../../crds/site/index.js';
import { CheckedResource, type ResourceArgs } from './resource.js';

export class KubeGlance extends CheckedResource<glance.GlanceResource> {
  constructor(name: string, args: ResourceArgs<glance.GlanceSpecInput>, options?: Options) {
    super(glance.glanceKind, name, args, options);
  }
}

export class KubeGlanceBackend extends CheckedResource<glance.GlanceBackendResource> {
  constructor(name: string, args: ResourceArgs<glance.GlanceBackendSpecInput>, options?: Options) {
    super(glance.glanceBackendKind, name, args, options);
  }
}

export class KubeKeystoneCatalogEntry extends CheckedResource<catalog.CatalogEntry> {
  constructor(name: string, args: ResourceArgs<catalog.CatalogEntrySpecInput>, options?: Options) {
    super(catalog.catalogEntryKind, name, args, options);
  }
}

export class KubeSite extends CheckedResource<site.SiteResource> {
  constructor(name: string, args: ResourceArgs<site.SiteSpecInput>, options?: Options) {
    super(site.siteKind, name, args, options);
  }
}

export class KubeGarageCluster extends CheckedResource<garage.GarageClusterResource> {
  constructor(name: string, args: ResourceArgs<garage.GarageClusterSpecInput>, options?: Options) {
    super(garage.garageClusterKind, name, args, options);
  }
}

export class KubeGarageNode extends CheckedResource<garage.GarageNodeResource> {
  constructor(name: string, args: ResourceArgs<garage.GarageNodeSpecInput>, options?: Options) {
    super(garage.garageNodeKind, name, args, options);
  }
}

export class KubeGarageBucket extends CheckedResource<garage.GarageBucketResource> {
  constructor(name: string, args: ResourceArgs<garage.GarageBucketSpecInput>, options?: Options) {
    super(garage.garageBucketKind, name, args, options);
  }
}

export class KubeGarageKey extends CheckedResource<garage.GarageKeyResource> {
  constructor(name: string, args: ResourceArgs<garage.GarageKeySpecInput>, options?: Options) {
    super(garage.garageKeyKind, name, args, options);
  }
}

export class KubeGarageAdminToken extends CheckedResource<garage.GarageAdminTokenResource> {
  constructor(
    name: string,
    args: ResourceArgs<garage.GarageAdminTokenSpecInput>,
    options?: Options,
  ) {
    super(garage.garageAdminTokenKind, name, args, options);
  }
}

export class KubeGarageReferenceGrant extends CheckedResource<garage.GarageReferenceGrantResource> {
  constructor(
    name: string,
    args: ResourceArgs<garage.GarageReferenceGrantSpec>,
    options?: Options,
  ) {
    super(garage.garageReferenceGrantKind, name, args, options);
  }
}
