import type { GlanceBackendSpec } from '../../../crds/glance/index.js';
import type { Literals } from '../../config/oslo.js';
import type { Sources } from '../../config/sources.js';

/** All that is particular to one `type` of GlanceBackend. */
export interface StoreType {
  /** The glance_store driver, as `enabled_backends` names it. */
  readonly driver: string;
  /**
   * The options of the store's section.
   * @throws InputError if a credential is absent or cannot be written to a file.
   */
  options(spec: GlanceBackendSpec, sources: Sources): Literals;
  /** Why this release of Glance cannot use credentials that {@link options} accepts, if so. */
  keyProblem?(spec: GlanceBackendSpec, sources: Sources, release: string): string | undefined;
  /** The TCP ports that Glance must be able to reach. */
  ports(spec: GlanceBackendSpec): number[];
}
