export { GlanceApi } from './api.js';
export type { GlanceApiProps } from './api-props.js';
export {
  BackendsSecret,
  GlanceConfig,
  type BackendsSecretProps,
  type GlanceConfigProps,
} from './config.js';
export {
  connectionUrl,
  DatabaseConnection,
  readDatabaseCredentials,
  readServicePassword,
  ServicePassword,
  type CredentialProps,
  type DatabaseConnectionProps,
  type SecretValue,
} from './credentials.js';
export { DbMigration, type DbMigrationProps } from './db-migration.js';
export { DbPurge, type DbPurgeProps } from './db-purge.js';
export {
  defineBackend,
  defineGlance,
  KubeGlance,
  KubeGlanceBackend,
  type GlanceBackendInput,
  type GlanceInput,
} from './define.js';
export type { AttachOptions } from './features/attach.js';
export {
  ImageCache,
  type ImageCacheAttachOptions,
  type ImageCacheProps,
} from './features/image-cache.js';
export { ImportFilter, type ImportFilterProps } from './features/import-filter.js';
export { ImportPlugins, type ImportPluginsProps } from './features/import-plugins.js';
export { PrivateCa, type PrivateCaProps } from './features/private-ca.js';
export { RequestMetrics, type RequestMetricsProps } from './features/request-metrics.js';
export { ScratchVolumes, type ScratchVolumesProps } from './features/scratch-volumes.js';
export { GlanceFoundation } from './foundation.js';
export { Glance } from './glance.js';
export type { GlanceProps } from './glance-props.js';
export { GlanceIngress } from './ingress.js';
export {
  annotations,
  API_PORT,
  childNames,
  COMPONENT_LABEL,
  volumeNames,
  type CheckStep,
  type MigrationStep,
} from './names.js';
export { GlanceNetworkPolicy, type GlanceNetworkPolicyProps } from './network-policy.js';
export { RECOVERED_IMAGES_PATH } from './patches.js';
export { fileNames } from './paths.js';
export { localEndpoint } from './resource.js';
export { GlanceRoute } from './route.js';
export {
  checkRecipients,
  checkServable,
  defaultBackend,
  readStore,
  regionMismatch,
  storeInputs,
} from './stores/index.js';
