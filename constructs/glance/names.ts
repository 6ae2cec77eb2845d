import { MAX_NAME_LENGTH, selectorLabels } from '../../crds/glance/index.js';
import { shortHash } from '../config/hash.js';

export const API_PORT = 9292;

/** The steps that change the schema, each a Job. The last three make up a release upgrade. */
export type MigrationStep = 'db-sync' | 'db-expand' | 'db-migrate' | 'db-contract';

export type Component = 'api' | 'db-purge' | MigrationStep;

/** The names of a Glance's children. Those not listed here bear the Glance's own name. */
export const childNames = {
  connectionSecret: (glance: string): string => `${glance}-db-connection`,
  servicePasswordSecret: (glance: string): string => `${glance}-service-password`,
  /** Before its hash. */
  configMapBase: (glance: string): string => `${glance}-config`,
  /** Before its hash. */
  backendsSecretBase: (glance: string): string => `${glance}-backends`,
  migrationJob: (glance: string, step: MigrationStep): string => `${glance}-${step}`,
  purgeCronJob(glance: string): string {
    if (glance.length <= MAX_NAME_LENGTH) return `${glance}-db-purge`;
    return `${glance.slice(0, 34).replace(/[-.]+$/, '')}-${shortHash(glance)}-db-purge`;
  },
};

export const volumeNames = { config: 'config', backends: 'backends' } as const;

export const annotations = {
  connectionHash: 'glance.c5c3.io/db-connection-hash',
  servicePasswordHash: 'glance.c5c3.io/authtoken-hash',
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
