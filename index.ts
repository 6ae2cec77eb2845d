/** The construct library. It loads neither Pulumi nor a Kubernetes client. */

export { AdmissionError, type ResourceInput } from './constructs/admit.js';
export {
  KubeKeystoneCatalogEntry,
  type KeystoneCatalogEntryProps,
} from './constructs/catalog/entry.js';
export {
  InputError,
  sourcesOf,
  type InputProblem,
  type InputRef,
  type SourceData,
  type Sources,
} from './constructs/config/index.js';
export {
  KubeGarageAdminToken,
  KubeGarageBucket,
  KubeGarageCluster,
  KubeGarageKey,
  KubeGarageNode,
  KubeGarageReferenceGrant,
} from './constructs/garage/define.js';
export {
  BackendsSecret,
  DatabaseConnection,
  DbMigration,
  DbPurge,
  defineBackend,
  defineGlance,
  Glance,
  GlanceApi,
  GlanceConfig,
  GlanceIngress,
  GlanceNetworkPolicy,
  GlanceRoute,
  ImageCache,
  ImportFilter,
  ImportPlugins,
  KubeGlance,
  KubeGlanceBackend,
  PrivateCa,
  RequestMetrics,
  ScratchVolumes,
  ServicePassword,
  type AttachOptions,
  type BackendsSecretProps,
  type CredentialProps,
  type DatabaseConnectionProps,
  type DbMigrationProps,
  type DbPurgeProps,
  type GlanceApiProps,
  type GlanceBackendInput,
  type GlanceConfigProps,
  type GlanceInput,
  type GlanceNetworkPolicyProps,
  type GlanceProps,
  type ImageCacheAttachOptions,
  type ImageCacheProps,
  type ImportFilterProps,
  type ImportPluginsProps,
  type PrivateCaProps,
  type RequestMetricsProps,
  type ScratchVolumesProps,
  type SecretValue,
} from './constructs/glance/index.js';
export { GlanceOperator } from './constructs/install/operator.js';
export { SettingsError, type GlanceOperatorProps } from './constructs/install/settings.js';
export {
  MariaDbDatabase,
  type MariaDbDatabaseProps,
  type MariaDbServer,
} from './constructs/mariadb.js';
export {
  KeystoneConfig,
  NeutronConfig,
  NovaConfig,
  type KeystoneConfigProps,
  type MountOptions,
  type NeutronConfigProps,
  type NovaConfigProps,
} from './constructs/services/index.js';
export type {
  GarageAdminTokenSpecInput,
  GarageBucketSpecInput,
  GarageClusterSpecInput,
  GarageKeySpecInput,
  GarageNodeSpecInput,
  GarageReferenceGrantSpec,
} from './crds/garage/index.js';
export type {
  GlanceBackendResource,
  GlanceBackendSpecInput,
  GlanceResource,
  GlanceSpecInput,
} from './crds/glance/index.js';
export {
  defineSite,
  defineSiteSettings,
  KubeSite,
  Site,
  type SiteInput,
  type SiteProps,
} from './constructs/site/index.js';
export {
  checkRetentionDate,
  generateSiteId,
  labelValue as siteLabelValue,
  newSiteSpec,
  removableApplications,
  upgradeApplications,
  withEssentialApplications,
  type SiteModel,
  type SiteResource,
  type SiteSettings,
  type SiteSettingsInput,
  type SiteSpecInput,
} from './crds/site/index.js';
