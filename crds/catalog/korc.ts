import { namespacedKind } from '../kinds.js';
import type { Resource, ResourceStatus } from '../object.js';
import type { CloudCredentials } from './control-plane.js';

const API_VERSION = 'openstack.k-orc.cloud/v1alpha1';

/** The kinds through which K-ORC, the OpenStack Resource Controller, writes the catalog. */
export const korc = {
  Service: namespacedKind(API_VERSION, 'Service', 'services'),
  Region: namespacedKind(API_VERSION, 'Region', 'regions'),
  Endpoint: namespacedKind(API_VERSION, 'Endpoint', 'endpoints'),
} as const;

type Fields = Readonly<Record<string, string | boolean | undefined>>;

export interface KorcSpec {
  readonly cloudCredentialsRef: CloudCredentials;
  readonly managementPolicy: 'managed' | 'unmanaged';
  /** The row that a managed object creates or, if it exists, adopts without a word. */
  readonly resource?: Fields;
  /** The row that an unmanaged object looks for. */
  readonly import?: { readonly filter?: Fields };
}

export type KorcObject = Resource<KorcSpec, ResourceStatus & { readonly id?: string }>;
