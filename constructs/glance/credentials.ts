/**
 * The Secrets through which Glance's pods get the database URL and the Keystone password. Each
 * construct also has a keyed hash of its value, which the pod template carries so that a change
 * rolls the pods.
 */
import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import type { GlanceResource, KeyRef } from '../../crds/glance/index.js';
import { databaseUrl, type Credentials } from '../config/endpoints.js';
import { canonicalJson, checkHashKey, type Files, keyedHash } from '../config/hash.js';
import { HashedSecret, opaque } from '../config/objects.js';
import { escapeForEnvironment } from '../config/oslo.js';
import { readSecret, type Sources } from '../config/sources.js';
import type { MariaDbServer } from '../mariadb.js';
import { checkProps, subjectOf } from '../props.js';
import { databaseAddress, databaseTlsVolumes, hasManagedAccount } from './database.js';
import { type MountedFile, mountedFiles } from './mounted-files.js';
import { childNames } from './names.js';
import { databaseTlsEnv } from './patches.js';
import { credentialProps } from './props.js';
import { namespaceOf, type ResourceProps } from './resource.js';

const CONNECTION_KEY = 'connection';

/** A value that pods take from a Secret. */
export interface SecretValue {
  readonly name: string;
  readonly key: string;
  /**
   * Anything that changes with the value and does not reveal it. Pods roll when it does.
   * @default pods keep the old value until they restart
   */
  readonly hash?: string;
}

export interface CredentialProps extends ResourceProps {
  readonly sources: Sources;
  /**
   * A random secret of at least 32 characters, which keys the `hash` that pods are annotated with.
   * @default there is no `hash`, because a password could be guessed from one that has no key
   */
  readonly hashKey?: string;
}

export interface DatabaseConnectionProps extends CredentialProps {
  /**
   * The MariaDB resource that `spec.database.clusterRef` names.
   * @default one without replication or Galera, on port 3306
   */
  readonly mariaDb?: MariaDbServer;
}

/** @throws InputError if the database Secret lacks `username` or `password`. */
export function readDatabaseCredentials(resource: GlanceResource, sources: Sources): Credentials {
  const { name } = resource.spec.database.secretRef;
  const username = readSecret(sources, name, 'username', 'url');
  return {
    username: hasManagedAccount(resource) ? resource.metadata.name : username,
    password: readSecret(sources, name, 'password', 'url'),
  };
}

function passwordRefOf({ spec }: GlanceResource): KeyRef {
  const { secretRef } = spec.serviceUser;
  if (!secretRef) throw new Error('a Glance with an application credential has no password');
  return secretRef;
}

/** @throws InputError if the password is absent or unrepresentable. */
export function readServicePassword(resource: GlanceResource, sources: Sources): string {
  const { name, key } = passwordRefOf(resource);
  return readSecret(sources, name, key, 'environment');
}

/** @throws InputError if the database Secret lacks `username` or `password`. */
export function connectionUrl({ resource, sources, mariaDb }: DatabaseConnectionProps): string {
  return databaseUrl(
    databaseAddress(resource, mariaDb),
    readDatabaseCredentials(resource, sources),
  );
}

/** Everything that decides whether a pod can connect. A change to any of it rolls the pods. */
interface ConnectionSettings {
  readonly url: string;
  readonly tlsFiles: readonly MountedFile[];
  readonly requiresTls: boolean;
}

export function connectionHash(hashKey: string, settings: ConnectionSettings): string {
  return keyedHash(hashKey, canonicalJson(settings));
}

/** The Secret with the database's URL. */
export class DatabaseConnection extends Construct implements SecretValue {
  readonly secret: k8s.KubeSecret;
  readonly name: string;
  /**
   * Pods that mount the TLS files read the URL from a separate key. While TLS is being switched on,
   * the operator can then keep the old URL for the old pods, which lack those files.
   */
  readonly key: string;
  readonly hash?: string;

  constructor(scope: Construct, id: string, props: DatabaseConnectionProps) {
    super(scope, id);
    checkProps(subjectOf(new.target, scope, id), credentialProps, props);
    const { resource, sources, hashKey } = props;
    checkHashKey(hashKey);
    const url = connectionUrl(props);
    const [tls] = databaseTlsVolumes(resource);
    this.name = childNames.connectionSecret(resource.metadata.name);
    this.key = tls ? 'connection-tls' : CONNECTION_KEY;
    const tlsFiles = mountedFiles(tls?.source, sources);
    const requiresTls = databaseTlsEnv(resource).length > 0;
    this.hash = hashKey && connectionHash(hashKey, { url, tlsFiles, requiresTls });
    this.secret = secretOf(this, resource, { [CONNECTION_KEY]: url, [this.key]: url });
  }
}

interface CandidateConnectionProps extends ResourceProps, Pick<SecretValue, 'hash'> {
  readonly url: string;
  readonly hashKey?: string;
}

/** An immutable Secret from which Jobs try a URL before the API's pods are given it. */
export class CandidateConnection extends HashedSecret implements SecretValue {
  readonly key = CONNECTION_KEY;
  readonly hash?: string;

  constructor(scope: Construct, id: string, props: CandidateConnectionProps) {
    const { resource, url, hashKey } = props;
    super(scope, id, {
      baseName: childNames.connectionSecret(resource.metadata.name),
      namespace: namespaceOf(resource),
      files: { [CONNECTION_KEY]: url },
      hashKey,
    });
    this.hash = props.hash;
  }
}

interface ServicePasswordProps extends CredentialProps {
  /**
   * Always copies the password, into a Secret that is named after it. A pod that starts then gets
   * the password of its own template, whatever the user's Secret holds by that time.
   * @default false
   */
  readonly immutable?: boolean;
}

/** The Keystone password, in a form that oslo.config reads back unchanged. */
export class ServicePassword extends Construct implements SecretValue {
  /** A copy of the password, if it is `immutable` or needs escaping. */
  readonly secret?: k8s.KubeSecret;
  readonly name: string;
  readonly key: string;
  readonly hash?: string;

  constructor(scope: Construct, id: string, props: ServicePasswordProps) {
    super(scope, id);
    checkProps(subjectOf(new.target, scope, id), credentialProps, props);
    const { resource, sources, hashKey, immutable = false } = props;
    checkHashKey(hashKey);
    const password = readServicePassword(resource, sources);
    const files = { password: escapeForEnvironment(password) };
    this.hash = hashKey && keyedHash(hashKey, password);
    if (!immutable && files.password === password) {
      ({ name: this.name, key: this.key } = passwordRefOf(resource));
      return;
    }
    const baseName = childNames.servicePasswordSecret(resource.metadata.name);
    const namespace = namespaceOf(resource);
    // Without a key, the hash in the name would let anyone test a guess of the password.
    if (immutable && hashKey)
      this.secret = new HashedSecret(this, 'Secret', { baseName, namespace, files, hashKey });
    this.name = this.secret?.name ?? baseName;
    this.key = 'password';
    this.secret ??= secretOf(this, resource, files);
  }
}

function secretOf(
  scope: Construct & SecretValue,
  resource: GlanceResource,
  entries: Files,
): k8s.KubeSecret {
  return new k8s.KubeSecret(scope, 'Secret', {
    metadata: { name: scope.name, namespace: namespaceOf(resource) },
    ...opaque(entries),
  });
}
