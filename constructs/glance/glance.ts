import type { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { overriddenKeys, type GlanceBackendResource } from '../../crds/glance/index.js';
import { GlanceApi } from './api.js';
import { BackendsSecret, GlanceConfig } from './config.js';
import { ServicePassword, type SecretValue } from './credentials.js';
import { DbMigration } from './db-migration.js';
import { DbPurge } from './db-purge.js';
import { featuresOf } from './features/index.js';
import { GlanceFoundation, type GlanceFoundationProps } from './foundation.js';
import type { MigrationStep } from './names.js';
import { endpointOf } from './resource.js';
import { GlanceRoute } from './route.js';
import { dependOn, type WorkloadProps } from './workload.js';

export interface GlanceProps extends GlanceFoundationProps {
  /** The stores to serve, exactly one of them the default. Also the default for `attachedBackends`. */
  readonly backends: readonly GlanceBackendResource[];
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
}

/**
 * A whole image service, as it stands once everything has settled.
 * @throws InputError for the first input that is absent or cannot be rendered.
 */
export class Glance extends GlanceFoundation {
  /** Present only for a password that needs escaping. */
  readonly servicePasswordSecret?: k8s.KubeSecret;
  /** Absent if `backendsSecretName` was given. */
  readonly backendsSecret?: BackendsSecret;
  /** Absent if `configMapName` was given. */
  readonly config?: GlanceConfig;
  readonly dbSync: DbMigration;
  readonly api: GlanceApi;
  readonly dbPurge: DbPurge;
  /** Present with `spec.gateway`. */
  readonly route?: GlanceRoute;
  /** The URL for clients. */
  readonly endpoint: string;
  /** Each option of ours that `extraConfig` overrides, as `[section] key`, sorted. */
  readonly overriddenKeys: readonly string[];

  readonly #workload: WorkloadProps;
  readonly #operated: boolean;

  constructor(scope: Construct, id: string, props: GlanceProps) {
    const { resource, backends, sources = {}, attachedBackends = backends } = props;
    super(scope, id, { ...props, attachedBackends });
    this.#operated = props.operated ?? false;

    let { servicePassword } = props;
    if (!servicePassword) {
      const password = new ServicePassword(this, 'ServicePassword', { resource, sources });
      [servicePassword, this.servicePasswordSecret] = [password, password.secret];
    }
    const backendsSecret = props.backendsSecretName
      ? { name: props.backendsSecretName }
      : (this.backendsSecret = new BackendsSecret(this, 'Backends', {
          resource,
          backends,
          sources,
        }));
    const config = props.configMapName
      ? { name: props.configMapName, features: featuresOf(this, resource.spec) }
      : (this.config = new GlanceConfig(this, 'Config', { resource, backends, sources }));
    this.#workload = { resource, config, connection: this.connection };

    this.dbSync = this.addMigration('db-sync');
    this.api = new GlanceApi(this, 'Api', {
      ...this.#workload,
      config,
      backendsSecret,
      servicePassword,
    });
    this.dbPurge = new DbPurge(this, 'DbPurge', this.#workload);
    for (const workload of [this.api.deployment, this.dbPurge]) {
      dependOn(workload, this.networkPolicy, !this.#operated && this.dbSync);
    }
    this.route = resource.spec.gateway && new GlanceRoute(this, 'Route', { resource });
    this.endpoint = endpointOf(resource, props.clusterDomain);
    this.overriddenKeys = overriddenKeys(resource.spec.extraConfig);
  }

  /** Adds the Job for one step of a release upgrade. The caller decides when each may run. */
  addMigration(step: MigrationStep): DbMigration {
    const migration = new DbMigration(this, step, {
      ...this.#workload,
      step,
      plainName: this.#operated,
    });
    dependOn(migration, this.networkPolicy, this.database);
    return migration;
  }
}
