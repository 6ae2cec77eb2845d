import {
  glanceBackendKind,
  glanceKind,
  type GlanceBackendResource,
  type GlanceBackendSpecInput,
  type GlanceResource,
  type GlanceSpecInput,
} from '../../crds/glance/index.js';
import type { Construct } from 'constructs';
import { admit, AdmissionError, CheckedResource, type ResourceInput } from '../admit.js';

export interface GlanceInput extends ResourceInput<GlanceSpecInput> {
  readonly metadata: ResourceInput<unknown>['metadata'] & { readonly namespace: string };
}

export type GlanceBackendInput = ResourceInput<GlanceBackendSpecInput>;

/**
 * Checks a Glance as a cluster would, and fills in its defaults.
 * @throws AdmissionError with every violation.
 */
export function defineGlance(input: GlanceInput): GlanceResource {
  const resource = admit(glanceKind, input);
  if (resource.metadata.namespace) return resource;
  throw new AdmissionError(`Glance "${resource.metadata.name}"`, [
    { field: 'metadata.namespace', message: 'is required, as service addresses contain it' },
  ]);
}

/**
 * Checks a GlanceBackend as a cluster would, and fills in its defaults.
 * @throws AdmissionError with every violation.
 */
export function defineBackend(input: GlanceBackendInput): GlanceBackendResource {
  return admit(glanceBackendKind, input);
}

/** A Glance resource, for the operator to run. */
export class KubeGlance extends CheckedResource {
  constructor(scope: Construct, id: string, props: ResourceInput<GlanceSpecInput>) {
    super(scope, id, glanceKind, props);
  }
}

/** A GlanceBackend resource, for the operator to attach to its Glance. */
export class KubeGlanceBackend extends CheckedResource {
  constructor(scope: Construct, id: string, props: GlanceBackendInput) {
    super(scope, id, glanceBackendKind, props);
  }
}

/** The Glance with some fields of its spec replaced, and checked again if any were. */
export function withFields(resource: GlanceResource, fields: object): GlanceResource {
  if (Object.keys(fields).length === 0) return resource;
  return admit(glanceKind, { ...resource, spec: { ...resource.spec, ...fields } });
}
