import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import type { GlanceResource } from '../../crds/glance/index.js';
import { databaseUrl, type Credentials } from '../config/endpoints.js';
import { sha256 } from '../config/hash.js';
import { opaque } from '../config/objects.js';
import { escapeForEnvironment } from '../config/oslo.js';
import { readSecret, type Sources } from '../config/sources.js';
import { databaseAddress, hasManagedAccount } from './database.js';
import { childNames } from './names.js';
import { namespaceOf, type ResourceProps } from './resource.js';

/** A value that pods take from a Secret. */
export interface SecretValue {
  readonly name: string;
  readonly key: string;
  /**
   * Anything that changes with the value. Pods roll when it does.
   * @default pods keep the old value until they restart
   */
  readonly hash?: string;
}

export interface CredentialProps extends ResourceProps {
  readonly sources: Sources;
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

/** @throws InputError if the password is absent or unrepresentable. */
export function readServicePassword(resource: GlanceResource, sources: Sources): string {
  const { name, key } = resource.spec.serviceUser.secretRef;
  return readSecret(sources, name, key, 'environment');
}

/** The Secret with the database's URL. */
export class DatabaseConnection extends Construct implements SecretValue {
  readonly secret: k8s.KubeSecret;
  readonly name: string;
  readonly key = 'connection';
  readonly hash: string;

  constructor(scope: Construct, id: string, { resource, sources }: CredentialProps) {
    super(scope, id);
    const url = databaseUrl(databaseAddress(resource), readDatabaseCredentials(resource, sources));
    this.name = childNames.connectionSecret(resource.metadata.name);
    this.hash = sha256(url);
    this.secret = secretOf(this, resource, url);
  }
}

/** The Keystone password, in a form that oslo.config reads back unchanged. */
export class ServicePassword extends Construct implements SecretValue {
  /** A copy, only for a password that needs escaping. Otherwise pods read the user's Secret. */
  readonly secret?: k8s.KubeSecret;
  readonly name: string;
  readonly key: string;
  readonly hash: string;

  constructor(scope: Construct, id: string, { resource, sources }: CredentialProps) {
    super(scope, id);
    const password = readServicePassword(resource, sources);
    const escaped = escapeForEnvironment(password);
    const derived = escaped !== password;
    const { secretRef } = resource.spec.serviceUser;
    this.name = derived ? childNames.servicePasswordSecret(resource.metadata.name) : secretRef.name;
    this.key = derived ? 'password' : secretRef.key;
    this.hash = sha256(password);
    if (derived) this.secret = secretOf(this, resource, escaped);
  }
}

function secretOf(
  scope: Construct & SecretValue,
  resource: GlanceResource,
  value: string,
): k8s.KubeSecret {
  return new k8s.KubeSecret(scope, 'Secret', {
    metadata: { name: scope.name, namespace: namespaceOf(resource) },
    ...opaque({ [scope.key]: value }),
  });
}
