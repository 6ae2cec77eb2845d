import * as z from 'zod';
import { defineKind } from '../define-kind.js';
import type { Lookup, Violation } from '../family.js';
import { namespacedKind } from '../kinds.js';
import type { Resource, ResourceStatus } from '../object.js';
import { commonStatus } from '../schema/metadata.js';
import { valueAt } from '../schema/path.js';
import { invalid, type Rule } from '../schema/rules.js';
import { backendSpec, type GlanceBackendSpec } from './backend-spec.js';
import { GLANCE_API_VERSION } from './identity.js';

export type GlanceBackendStatus = ResourceStatus;
export type GlanceBackendResource = Resource<GlanceBackendSpec>;

const KIND = namespacedKind(GLANCE_API_VERSION, 'GlanceBackend', 'glancebackends');

/** A store's ID names its config section, so it must not be one of Glance's own. */
const RESERVED_ID =
  /^(default|database|keystone_authtoken|glance_store|paste_deploy|oslo_policy|os_glance_.*|os-glance-.*)$/i;

/** The ID by which Glance and its images know a store. */
export function storeIdOf(backend: {
  metadata: { name: string };
  spec: { storeID?: string };
}): string {
  return backend.spec.storeID ?? backend.metadata.name;
}

function pathOfId({ spec }: GlanceBackendResource): string[] {
  return spec.storeID === undefined ? ['metadata', 'name'] : ['spec', 'storeID'];
}

const unreservedId: Rule<GlanceBackendResource> = {
  reads: [
    ['metadata', 'name'],
    ['spec', 'storeID'],
  ],
  *check(backend) {
    const id = storeIdOf(backend);
    if (RESERVED_ID.test(id)) {
      yield invalid(pathOfId(backend), `"${id}" is reserved for a config section of Glance itself`);
    }
  },
};

async function conflicts(backend: GlanceBackendResource, lookup: Lookup): Promise<Violation[]> {
  const { metadata, spec } = backend;
  const siblings = (await lookup.list(KIND, metadata.namespace)).filter(
    (other) =>
      other.metadata.name !== metadata.name &&
      !other.metadata.deletionTimestamp &&
      valueAt(other, ['spec', 'glanceRef', 'name']) === spec.glanceRef.name,
  ) as GlanceBackendResource[];

  const violations: Violation[] = [];
  const refuse = (path: string[], message: string): void => {
    violations.push({ field: path.join('.'), path, message });
  };
  const otherDefault = siblings.find((other) => other.spec.isDefault);
  if (spec.isDefault && otherDefault) {
    refuse(
      ['spec', 'isDefault'],
      `GlanceBackend "${otherDefault.metadata.name}" is already the default of this Glance; clear its isDefault first`,
    );
  }
  // oslo.config folds the case of section names.
  const id = storeIdOf(backend).toLowerCase();
  const namesake = siblings.find((other) => storeIdOf(other).toLowerCase() === id);
  if (namesake) {
    refuse(
      pathOfId(backend),
      `GlanceBackend "${namesake.metadata.name}" already has the store ID "${storeIdOf(namesake)}"`,
    );
  }
  return violations;
}

export const glanceBackendKind = defineKind<GlanceBackendResource>({
  ...KIND,
  description: 'One image store of a Glance.',
  schemas: { spec: backendSpec, status: z.object(commonStatus) },
  columns: [
    { name: 'Type', type: 'string', jsonPath: '.spec.type' },
    { name: 'Default', type: 'boolean', jsonPath: '.spec.isDefault' },
    { name: 'Glance', type: 'string', jsonPath: '.spec.glanceRef.name' },
  ],
  rules: [unreservedId],
  conflicts,
});
