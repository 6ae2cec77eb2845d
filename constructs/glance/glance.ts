import type { ApiObject } from 'cdk8s';
import type { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { isCheckEnabled, overriddenKeys } from '../../crds/glance/index.js';
import { DELETED_BY_OPERATOR, dependOn } from '../child.js';
import { InputError } from '../config/input-error.js';
import { checkProps, subjectOf } from '../props.js';
import type { PodTemplate } from '../workloads.js';
import { GlanceApi } from './api.js';
import { GlanceCatalogEntry } from './catalog-entry.js';
import { CheckJob, CheckProgram, expectedGlance, PeriodicCheck } from './check/check.js';
import { type CheckSettings, inputsHash, withConnection } from './check/pod.js';
import { BackendsSecret, GlanceConfig, type MountedConfig } from './config.js';
import {
  connectionUrl,
  ServicePassword,
  CandidateConnection,
  type CredentialProps,
  type SecretValue,
} from './credentials.js';
import { DbMigration } from './db-migration.js';
import { DbPurge } from './db-purge.js';
import type { ApiFeature } from './features/feature.js';
import { withFeatures } from './features/given.js';
import type { ImageCache } from './features/image-cache.js';
import type { ImportFilter } from './features/import-filter.js';
import type { ImportPlugins } from './features/import-plugins.js';
import { featuresOf } from './features/index.js';
import { inputAnnotations, inputsOf } from './features/inputs.js';
import type { PrivateCa } from './features/private-ca.js';
import type { RequestMetrics } from './features/request-metrics.js';
import type { ScratchVolumes } from './features/scratch-volumes.js';
import { stagesImports } from './features/staged-imports.js';
import { GlanceFoundation } from './foundation.js';
import type { GlanceProps } from './glance-props.js';
import { hashKeyOf, readsPassword } from './hash-key.js';
import { GlanceIngress } from './ingress.js';
import { checkExposure } from './input-checks.js';
import { caBundleHash } from './mounted-files.js';
import { type MigrationStep, volumeNames } from './names.js';
import { backendsProps } from './props.js';
import { endpointOf, type ResourceProps } from './resource.js';
import { GlanceRoute } from './route.js';
import { addClaims } from './stores/claims.js';
import { checkServable } from './stores/index.js';
import { jobFeatures, type JobProps } from './workload.js';

/**
 * A whole image service, with every child that it has once it is installed.
 * @throws AdmissionError for a prop that is missing or invalid.
 * @throws InputError for the first input that is absent or cannot be rendered.
 */
export class Glance extends GlanceFoundation {
  /** What pods take the Keystone password from. Absent with an application credential. */
  readonly servicePassword?: SecretValue;
  /** Present if `operated`, or for a password that needs escaping. */
  readonly servicePasswordSecret?: k8s.KubeSecret;
  /** Absent if `backendsSecretName` was given. */
  readonly backendsSecret?: BackendsSecret;
  /** Absent if `configMapName` was given. */
  readonly config?: GlanceConfig;
  /** Every feature of the API. Those that the library exports have a property each, below. */
  readonly features: readonly ApiFeature[];
  readonly scratchVolumes: ScratchVolumes;
  readonly importFilter: ImportFilter;
  readonly importPlugins: ImportPlugins;
  /** Present with `spec.imageCache`. */
  readonly imageCache?: ImageCache;
  /** Present with `spec.metrics`. */
  readonly requestMetrics?: RequestMetrics;
  /** Present with `spec.caBundleSecretRef`. */
  readonly privateCa?: PrivateCa;
  /** The claims that stores of type `File` ask for. */
  readonly claims: readonly ApiObject[];
  /** Present with `connectionIsChanging`. */
  readonly candidateConnection?: CandidateConnection;
  /** Absent if `spec.check.enabled` is false, as are the next two. */
  readonly checkProgram?: CheckProgram;
  readonly periodicCheck?: PeriodicCheck;
  /** The Job that db-sync waits for. Absent if `operated`, since the operator adds its own. */
  readonly check?: CheckJob;
  readonly dbSync: DbMigration;
  readonly api: GlanceApi;
  readonly dbPurge: DbPurge;
  /** Present with `spec.gateway`. */
  readonly route?: GlanceRoute;
  /** Present with `spec.ingress`. */
  readonly ingress?: GlanceIngress;
  /** Present with `spec.catalog`. */
  readonly catalogEntry?: GlanceCatalogEntry;
  /** The URL for clients. */
  readonly endpoint: string;
  /** Each option of ours that `extraConfig` overrides, as `[section] key`, sorted. */
  readonly overriddenKeys: readonly string[];

  readonly #job: JobProps & ResourceProps;
  readonly #operated: boolean;

  constructor(scope: Construct, id: string, given: GlanceProps) {
    const subject = subjectOf(new.target, scope, id);
    checkProps(subject, backendsProps, given);
    const props = { ...given, resource: withFeatures(subject, given.resource, given.features) };
    const { resource, backends, features, sources = {} } = props;
    const hashKey = hashKeyOf(props);
    super(scope, id, { ...props, attachedBackends: props.attachedBackends ?? backends, hashKey });
    this.#operated = props.operated ?? false;
    this.#leaveDatabaseToOperator(props);
    const inputs = { resource, backends, sources, hashKey, mariaDb: props.mariaDb };

    const { servicePassword, secret } = this.#addServicePassword(props, inputs);
    this.servicePassword = servicePassword;
    this.servicePasswordSecret = secret;
    const backendsSecret = props.backendsSecretName
      ? { name: props.backendsSecretName }
      : (this.backendsSecret = new BackendsSecret(this, 'Backends', inputs));
    const config = props.configMapName
      ? { name: props.configMapName, features: featuresOf(this, resource.spec, features), backends }
      : (this.config = new GlanceConfig(this, 'Config', { ...inputs, features }));
    this.features = config.features;
    const feature = (field: ApiFeature['field']): unknown =>
      config.features.find((each) => each.field === field);
    this.scratchVolumes = feature('staging') as ScratchVolumes;
    this.importFilter = feature('importFiltering') as ImportFilter;
    this.importPlugins = feature('importPlugins') as ImportPlugins;
    this.imageCache = feature('imageCache') as ImageCache | undefined;
    this.requestMetrics = feature('metrics') as RequestMetrics | undefined;
    this.privateCa = feature('caBundleSecretRef') as PrivateCa | undefined;
    checkUnlessOperated({ ...props, hashKey });
    this.claims = addClaims(this, resource, backends);
    const workload = { resource, config, connection: this.connection };
    this.candidateConnection = this.#addCandidateConnection(props, inputs);
    this.#job = {
      ...workload,
      connection: this.candidateConnection ?? this.connection,
      inputAnnotations: inputAnnotations(inputsOf(jobFeatures(config.features)), inputs),
    };

    this.dbSync = this.addMigration('db-sync');
    this.api = new GlanceApi(this, 'Api', {
      ...workload,
      backendsSecret,
      servicePassword,
      tokenCacheKey: this.keys?.tokenCacheKey,
      caBundleHash: caBundleHashOf(config, inputs),
      inputAnnotations: inputAnnotations(inputsOf(config.features), inputs),
    });
    dependOn(this.api.deployment, this.keys, ...this.claims);
    this.dbPurge = new DbPurge(this, 'DbPurge', workload);
    if (isCheckEnabled(resource.spec)) {
      this.checkProgram = new CheckProgram(this, 'CheckProgram', { resource });
      this.check = this.#addCheckBeforeMigration();
      this.periodicCheck = new PeriodicCheck(this, 'Recheck', { resource, api: this.#template });
      dependOn(this.periodicCheck, this.checkProgram, this.api.deployment);
    }
    this.#startAfterMigration(this.api.deployment, this.dbPurge);
    this.route = resource.spec.gateway && new GlanceRoute(this, 'Route', { resource });
    this.ingress = resource.spec.ingress && new GlanceIngress(this, 'Ingress', { resource });
    this.catalogEntry = resource.spec.catalog && new GlanceCatalogEntry(this, 'Catalog', props);
    this.endpoint = endpointOf(resource, props.clusterDomain);
    this.overriddenKeys = overriddenKeys(resource.spec.extraConfig);
  }

  /** Adds the Job for one step of a release upgrade. The caller decides when each may run. */
  addMigration(step: MigrationStep): DbMigration {
    const migration = new DbMigration(this, step, {
      ...this.#job,
      step,
      plainName: this.#operated,
    });
    dependOn(migration, this.networkPolicy, this.database);
    return migration;
  }

  /** Adds the Job that tries this Glance's image, config and credentials, and changes no table. */
  addCheck(settings: CheckSettings): CheckJob {
    const { resource, connection } = this.#job;
    const api = withConnection(this.#template, connection);
    const hashedName = !this.#operated;
    const check = new CheckJob(this, 'Check', {
      resource,
      api,
      step: 'check',
      settings,
      hashedName,
    });
    const inputs = this.api.deployment.node.dependencies.filter(
      (input) => input !== this.connectionSecret?.node.scope,
    );
    dependOn(check, ...inputs, connection, this.checkProgram, this.networkPolicy, this.database);
    return check;
  }

  /** Changes whenever a check could have another result. */
  get inputsHash(): string {
    return inputsHash(this.#job.resource, this.#template);
  }

  get #template(): PodTemplate {
    return (this.api.deployment.toJson() as { spec: { template: PodTemplate } }).spec.template;
  }

  #addServicePassword(
    props: GlanceProps,
    inputs: CredentialProps,
  ): { servicePassword?: SecretValue; secret?: k8s.KubeSecret } {
    if (!readsPassword(props)) return { servicePassword: props.servicePassword };
    const password = new ServicePassword(this, 'ServicePassword', {
      ...inputs,
      immutable: this.#operated,
    });
    return { servicePassword: password, secret: password.secret };
  }

  #addCandidateConnection(
    { connectionIsChanging }: GlanceProps,
    inputs: CredentialProps,
  ): CandidateConnection | undefined {
    if (!connectionIsChanging) return undefined;
    const candidate = { ...inputs, url: connectionUrl(inputs), hash: this.connection.hash };
    return new CandidateConnection(this, 'CandidateConnection', candidate);
  }

  #addCheckBeforeMigration(): CheckJob | undefined {
    if (this.#operated) return undefined;
    const check = this.addCheck({ glance: expectedGlance(this.#job.resource) });
    dependOn(this.dbSync, check);
    return check;
  }

  #startAfterMigration(...parts: Construct[]): void {
    for (const part of parts) dependOn(part, this.networkPolicy, !this.#operated && this.dbSync);
  }

  /**
   * With an owner reference, the garbage collector could delete the Database, and so drop the data,
   * while the operator blocks the Glance's deletion.
   */
  #leaveDatabaseToOperator({ resource }: GlanceProps): void {
    if (!this.#operated || resource.spec.database.deletionPolicy !== 'Delete') return;
    for (const [name, value] of Object.entries(DELETED_BY_OPERATOR))
      this.database?.database.metadata.addAnnotation(name, value);
  }
}

/** The operator makes these checks itself, and holds only the backend that fails one. */
function checkUnlessOperated({ operated, resource, backends, hashKey }: GlanceProps): void {
  if (operated) return;
  if (stagesImports(resource.spec) && !hashKey) {
    const input = { kind: 'Glance', name: resource.metadata.name, key: 'spec.importMethods' };
    const cause = 'needs the prop hashKey for glance-direct, so that its pods know each other';
    throw new InputError('Invalid', input, cause);
  }
  for (const backend of backends) checkServable(resource, backend);
  checkExposure(resource, backends);
}

function caBundleHashOf(
  { features }: MountedConfig,
  { sources, hashKey }: CredentialProps,
): string | undefined {
  const volume = features
    .flatMap(({ volumes = [] }) => volumes)
    .find(({ name }) => name === volumeNames.privateCa);
  return hashKey && volume && caBundleHash(hashKey, volume.source, sources);
}
