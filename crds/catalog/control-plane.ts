import { namespacedKind } from '../kinds.js';
import type { Resource } from '../object.js';

export const CONTROL_PLANE = namespacedKind('c5c3.io/v1alpha1', 'ControlPlane', 'controlplanes');

export interface NamespaceAssignment {
  readonly namespace?: string;
  /** Absent for the management cluster. */
  readonly targetClusterRef?: { readonly name?: string };
  readonly allowCatalogEntries?: boolean;
}

export interface CloudCredentials {
  readonly secretName: string;
  readonly cloudName: string;
}

/** The part of another operator's ControlPlane that we read. */
export type ControlPlane = Resource<
  | {
      readonly namespaceAssignments?: readonly NamespaceAssignment[];
      readonly region?: string;
      readonly korc?: {
        readonly adminCredential?: { readonly cloudCredentialsRef?: Partial<CloudCredentials> };
      };
    }
  | undefined
>;

/** How K-ORC reaches a ControlPlane's Keystone, and where in it endpoints go. */
export interface Cloud {
  readonly region: string;
  /** For imports. */
  readonly reader: CloudCredentials;
  /** For the rows that K-ORC creates and deletes. */
  readonly writer: CloudCredentials;
}

export function cloudOf({ metadata, spec }: ControlPlane): Cloud {
  const { secretName = 'k-orc-clouds-yaml', cloudName = 'admin' } =
    spec?.korc?.adminCredential?.cloudCredentialsRef ?? {};
  return {
    region: spec?.region ?? 'RegionOne',
    reader: { secretName, cloudName },
    writer: { secretName: `${metadata.name}-admin-password-cloud`, cloudName },
  };
}
