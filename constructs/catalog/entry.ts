import type { Construct } from 'constructs';
import { catalogEntryKind, type CatalogEntrySpecInput } from '../../crds/catalog/index.js';
import { CheckedResource, type ResourceInput } from '../admit.js';

export type KeystoneCatalogEntryProps = ResourceInput<CatalogEntrySpecInput>;

/** A KeystoneCatalogEntry resource, for the operator to register. */
export class KubeKeystoneCatalogEntry extends CheckedResource {
  constructor(scope: Construct, id: string, props: KeystoneCatalogEntryProps) {
    super(scope, id, catalogEntryKind, props);
  }
}
