import {
  glanceBackendKind,
  glanceKind,
  type GlanceBackendResource,
  type GlanceBackendSpecInput,
  type GlanceResource,
  type GlanceSpecInput,
} from '../../crds/glance/index.js';
import { admit, type ResourceInput } from '../admit.js';

/**
 * Checks a Glance as a cluster would, and fills in its defaults.
 * @throws AdmissionError with every violation.
 */
export function defineGlance(input: ResourceInput<GlanceSpecInput>): GlanceResource {
  return admit(glanceKind, input);
}

/**
 * Checks a GlanceBackend as a cluster would, and fills in its defaults.
 * @throws AdmissionError with every violation.
 */
export function defineBackend(input: ResourceInput<GlanceBackendSpecInput>): GlanceBackendResource {
  return admit(glanceBackendKind, input);
}

/** The Glance with some fields of its spec replaced, and checked again if any were. */
export function withFields(resource: GlanceResource, fields: object = {}): GlanceResource {
  if (Object.keys(fields).length === 0) return resource;
  return admit(glanceKind, { ...resource, spec: { ...resource.spec, ...fields } });
}
