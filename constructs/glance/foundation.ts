import { Construct } from 'constructs';
import type { GlanceBackendResource } from '../../crds/glance/index.js';
import type { Sources } from '../config/sources.js';
import { MariaDbDatabase } from '../mariadb.js';
import { DatabaseConnection, type SecretValue } from './credentials.js';
import { managedDatabase } from './database.js';
import { GlanceNetworkPolicy } from './network-policy.js';
import type { ResourceProps } from './resource.js';

export interface GlanceFoundationProps extends ResourceProps {
  /** The Secrets and ConfigMaps that the resource and its backends name. */
  readonly sources?: Sources;
  /**
   * A Secret of your own with the database's SQLAlchemy URL.
   * @default one is rendered from `sources`
   */
  readonly connection?: SecretValue;
  /** Every backend that names the Glance, ready or not. The NetworkPolicy opens their ports. */
  readonly attachedBackends?: readonly GlanceBackendResource[];
  /** A namespace that the NetworkPolicy lets in, for the operator's health check. */
  readonly operatorNamespace?: string;
}

/** The children of a Glance that need no config, and so can exist before it has a store. */
export class GlanceFoundation extends Construct {
  /** What pods take the database's URL from. */
  readonly connection: SecretValue;
  /** Absent if `connection` was given. */
  readonly connectionSecret?: DatabaseConnection['secret'];
  /** Present with `spec.database.clusterRef`. */
  readonly database?: MariaDbDatabase;
  /** Present with `spec.networkPolicy`. */
  readonly networkPolicy?: GlanceNetworkPolicy;

  constructor(scope: Construct, id: string, props: GlanceFoundationProps) {
    super(scope, id);
    const { resource, sources = {}, attachedBackends: backends = [], operatorNamespace } = props;

    if (props.connection) {
      this.connection = props.connection;
    } else {
      const connection = new DatabaseConnection(this, 'Connection', { resource, sources });
      this.connection = connection;
      this.connectionSecret = connection.secret;
    }

    const database = managedDatabase(resource);
    this.database = database && new MariaDbDatabase(this, 'Database', database);
    this.networkPolicy =
      resource.spec.networkPolicy &&
      new GlanceNetworkPolicy(this, 'NetworkPolicy', { resource, backends, operatorNamespace });
  }
}
