import type {
  CacheSpec,
  DatabaseSpec,
  KeystoneAuthSpec,
  MessagingSpec,
} from '../../crds/services/index.js';
import {
  databaseUrl,
  hostAndPort,
  memcachedServer,
  type Credentials,
  type Literals,
} from '../config/index.js';
import type { Inputs } from './inputs.js';
import { DEFAULT_PORTS } from './servers.js';
import type { Context, Part } from './service.js';

/** The dependencies that several services have. */

/** The MariaDB operator's own limit of 10 is less than one API pod takes. */
const MAX_USER_CONNECTIONS = 500;

export function database(spec: DatabaseSpec, context: Context, section = 'database'): Part {
  const { inputs, name } = context;
  const { clusterRef, host = '', port = DEFAULT_PORTS.MariaDB, secretRef } = spec;
  const [server = { host, port }] = inputs.servers('MariaDB', clusterRef, [], port);
  const login = loginIn(secretRef, spec.name, inputs);
  const address = { ...server, database: spec.name, options: { charset: undefined } };
  return {
    defaults: { [section]: { max_retries: -1, connection_recycle_time: 600 } },
    credentials: { [section]: { connection: databaseUrl(address, login) } },
    database: clusterRef && {
      name: section === 'database' ? name : `${name}-api`,
      namespace: inputs.namespace,
      clusterName: clusterRef.name,
      clusterNamespace: clusterRef.namespace,
      database: spec.name,
      account: {
        name: login.username,
        passwordSecretKeyRef: secretRef,
        maxUserConnections: MAX_USER_CONNECTIONS,
      },
    },
  };
}

export function messaging(spec: MessagingSpec, service: string, { inputs }: Context): Part {
  const { username, password } = loginIn(spec.secretRef, service, inputs);
  // oslo.messaging splits the URL at commas, which a database's URL may keep.
  const login = `${encodeURIComponent(username)}:${encodeURIComponent(password)}`;
  const brokers = inputs
    .servers('RabbitmqCluster', spec.clusterRef, spec.hosts)
    .map(({ host, port }) => `${login}@${hostAndPort(host, port)}`);
  const virtualHost = encodeURIComponent(spec.virtualHost ?? service);
  return {
    credentials: { DEFAULT: { transport_url: `rabbit://${brokers.join(',')}/${virtualHost}` } },
  };
}

export function cache(spec: CacheSpec | undefined, { inputs }: Context): Part {
  if (!spec) return {};
  const servers = inputs
    .servers('Memcached', spec.clusterRef, spec.servers)
    .map(({ host, port }) => memcachedServer(hostAndPort(host, port)).address);
  return {
    defaults: { cache: { enabled: true, backend: 'dogpile.cache.memcached' } },
    settings: { cache: { backend: spec.backend, memcache_servers: servers } },
  };
}

/** Logs in with an application credential, in `section`. */
export function keystoneLogin(
  { authUrl, applicationCredentialRef: { name } }: KeystoneAuthSpec,
  { inputs }: Context,
  section: string,
  more: Literals,
): Part {
  return {
    settings: { [section]: { auth_type: 'v3applicationcredential', auth_url: authUrl, ...more } },
    credentials: {
      [section]: {
        application_credential_id: inputs.secret(name, 'id', 'file'),
        application_credential_secret: inputs.secret(name, 'secret', 'file'),
      },
    },
  };
}

export function tokenValidation(spec: KeystoneAuthSpec, context: Context): Part {
  return keystoneLogin(spec, context, 'keystone_authtoken', { region_name: spec.region });
}

function loginIn(secret: DatabaseSpec['secretRef'], fallback: string, inputs: Inputs): Credentials {
  const password = inputs.secret(secret.name, secret.key, 'url');
  return { username: inputs.optionalSecret(secret.name, 'username', 'url') ?? fallback, password };
}
