import { MAX_NAME_LENGTH, selectorLabels } from '../../crds/glance/index.js';
import { shortHash } from '../config/hash.js';

export const API_PORT = 9292;
export const API_CONTAINER = 'glance-api';
export const CACHE_CONTAINER = 'cache-maintenance';

/** The steps that change the schema, each a Job. The last three make up a release upgrade. */
export type MigrationStep = 'db-sync' | 'db-expand' | 'db-migrate' | 'db-contract';

/**
 * The occasions for a check: before a rollout, before a rotation behind a held edit, to count the
 * images of a backend that is being deleted, and periodically.
 */
export type CheckStep = 'check' | 'rotation' | 'count' | 'recheck';

export type Component = 'api' | 'db-purge' | 'exec' | MigrationStep | CheckStep;

/** The names of a Glance's children. Those not listed here bear the Glance's own name. */
export const childNames = {
  connectionSecret: (glance: string): string => `${glance}-db-connection`,
  accountSecret: (glance: string): string => `${glance}-db-account`,
  keysSecret: (glance: string): string => `${glance}-generated-keys`,
  servicePasswordSecret: (glance: string): string => `${glance}-service-password`,
  /** The ConfigMap's name is this followed by a hash. */
  configMapBase: (glance: string): string => `${glance}-config`,
  /** The Secret's name is this followed by a hash. */
  backendsSecretBase: (glance: string): string => `${glance}-backends`,
  migrationJob: (glance: string, step: MigrationStep): string => `${glance}-${step}`,
  checkProgram: (glance: string): string => `${glance}-check`,
  /** The name of a Job, or for `recheck` that of the CronJob. */
  check: (glance: string, step: CheckStep): string => `${shortened(glance)}-${step}`,
  purgeCronJob: (glance: string): string => `${shortened(glance)}-db-purge`,
};

/** A Glance that was stored before its name had a limit still needs CronJobs whose names fit. */
function shortened(glance: string): string {
  if (glance.length <= MAX_NAME_LENGTH) return glance;
  return `${glance.slice(0, 34).replace(/[-.]+$/, '')}-${shortHash(glance)}`;
}

export const volumeNames = {
  config: 'config',
  backends: 'backends',
  databaseTls: 'db-tls',
  privateCa: 'private-ca',
  apiTls: 'api-tls',
} as const;

export const annotations = {
  connectionHash: 'glance.c5c3.io/db-connection-hash',
  servicePasswordHash: 'glance.c5c3.io/authtoken-hash',
  caBundleHash: 'glance-operator/ca-bundle-hash',
  secrets: 'glance-operator/secrets',
  secretsHash: 'glance-operator/secrets-hash',
  configMapsHash: 'glance-operator/config-maps-hash',
  podSpecHash: 'cobaltcore.c5c3.io/pod-spec-hash',
  release: 'glance-operator/release',
} as const;

export const COMPONENT_LABEL = 'app.kubernetes.io/component';

type Labels = Record<string, string>;

export function commonLabels(glance: string): Labels {
  return { ...selectorLabels(glance), 'app.kubernetes.io/managed-by': 'glance-operator' };
}

export function componentLabels(glance: string, component: Component): Labels {
  return { ...commonLabels(glance), [COMPONENT_LABEL]: component };
}
