import type { GlanceBackendResource } from '../../crds/glance/index.js';
import type { SecretValue } from './credentials.js';
import type { ApiFeature } from './features/feature.js';
import type { GlanceFoundationProps } from './foundation.js';

export interface GlanceProps extends GlanceFoundationProps {
  /** The stores to serve, exactly one of them the default. Also the default for `attachedBackends`. */
  readonly backends: readonly GlanceBackendResource[];
  /** Features such as an `ImageCache`. Each takes the place of its field in the resource's spec. */
  readonly features?: readonly ApiFeature[];
  /**
   * A ConfigMap that an earlier Glance has made.
   * @default one is rendered
   */
  readonly configMapName?: string;
  /**
   * A Secret of your own with `backends.conf`.
   * @default one is rendered from `sources`
   */
  readonly backendsSecretName?: string;
  /**
   * A Secret of your own with the Keystone password, each `$` written `\$`.
   * @default it is read from `sources`
   */
  readonly servicePassword?: SecretValue;
  /** @default 'cluster.local' */
  readonly clusterDomain?: string;
  /**
   * Set by the operator, which replaces Jobs and holds back the Deployment by itself. Jobs then
   * have plain names, and the Deployment does not depend on db-sync.
   * @default false
   */
  readonly operated?: boolean;
  /**
   * Set by the operator while the API's pods are on another connection. Migrations then read the
   * URL from a Secret of their own.
   * @default false
   */
  readonly connectionIsChanging?: boolean;
}
