import {
  DATABASE_DEFAULTS,
  usesDatabaseTls,
  type GlanceResource,
  type GlanceSpec,
} from '../../crds/glance/index.js';
import type { DatabaseAddress } from '../config/endpoints.js';
import { mariaDbAddress, type MariaDbDatabaseProps, type MariaDbServer } from '../mariadb.js';
import type { MountedVolume } from '../pod.js';
import { maxConnections } from './connections.js';
import { volumeNames } from './names.js';
import { paths } from './paths.js';
import { namespaceOf, type PodResource } from './resource.js';

const CLIENT_CERTIFICATE = {
  ssl_cert: `${paths.databaseTls}tls.crt`,
  ssl_key: `${paths.databaseTls}tls.key`,
};

// `ssl_verify_cert` and `ssl_verify_identity` must not be set: with either, PyMySQL discards the
// files that SQLAlchemy hands it. The CA alone makes it verify the server.
function tlsOptions({ database }: GlanceSpec): DatabaseAddress['options'] {
  const { tls } = database;
  if (!tls || !usesDatabaseTls(database)) return undefined;
  return {
    ssl_ca: `${paths.databaseTls}ca.crt`,
    ...(tls.clientCertSecretRef && CLIENT_CERTIFICATE),
    ...(tls.mode === 'verify-ca' && { ssl_check_hostname: 'false' }),
    ...(tls.mode === 'verify-full' && { ssl_check_hostname: 'true' }),
  };
}

/** @param mariaDb The resource that `clusterRef` names. Without it, a single server is assumed. */
export function databaseAddress(
  resource: GlanceResource,
  mariaDb?: MariaDbServer,
): DatabaseAddress {
  const { clusterRef, host = '', port, database } = resource.spec.database;
  const server = clusterRef && mariaDbAddress(clusterRef.name, namespaceOf(resource), mariaDb);
  return {
    host: server?.host ?? host,
    port: port ?? server?.port ?? DATABASE_DEFAULTS.port,
    database,
    options: tlsOptions(resource.spec),
  };
}

/** The files that the database's URL names, for every container that connects. */
export function databaseTlsVolumes({ spec: { database } }: PodResource): MountedVolume[] {
  if (!database?.tls || !usesDatabaseTls(database)) return [];
  const { tls } = database;
  const secret = (name: string, ...keys: string[]): object => ({
    secret: { name, items: keys.map((key) => ({ key, path: key })) },
  });
  const client = tls.clientCertSecretRef;
  const sources = [
    secret(tls.caBundleSecretRef.name, 'ca.crt'),
    ...(client ? [secret(client.name, 'tls.crt', 'tls.key')] : []),
  ];
  return [
    {
      name: volumeNames.databaseTls,
      source: { projected: { defaultMode: 0o400, sources } },
      mountPaths: [paths.databaseTls],
      readOnly: true,
    },
  ];
}

/** Whether the login is a MariaDB User of ours, named after the Glance. */
export function hasManagedAccount({ spec: { database } }: GlanceResource): boolean {
  return database.clusterRef !== undefined && database.credentialsMode !== 'Dynamic';
}

/**
 * What a `MariaDbDatabase` needs for this Glance; nothing for an existing database.
 * @param passwordSecretName The Secret that the User takes its `password` from, if not the spec's.
 */
export function managedDatabase(
  resource: GlanceResource,
  passwordSecretName?: string,
): MariaDbDatabaseProps | undefined {
  const { clusterRef, database, deletionPolicy, secretRef } = resource.spec.database;
  if (!clusterRef) return undefined;
  const account = {
    passwordSecretKeyRef: { name: passwordSecretName ?? secretRef.name, key: 'password' },
    maxUserConnections: maxConnections(resource),
  };
  return {
    name: resource.metadata.name,
    namespace: namespaceOf(resource),
    clusterName: clusterRef.name,
    database,
    deletionPolicy,
    account: hasManagedAccount(resource) ? account : undefined,
  };
}
