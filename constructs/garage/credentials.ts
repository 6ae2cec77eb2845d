import { createHmac } from 'node:crypto';
import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import type { GarageClusterResource } from '../../crds/garage/index.js';
import { DELETED_BY_OPERATOR, OUTLIVES_OWNER } from '../child.js';
import { InputError } from '../config/input-error.js';
import { CONFIG_BASE_LABEL, opaque } from '../config/objects.js';
import { readSecret, readSecretFile, type Sources } from '../config/sources.js';
import { CONSUL_KEYS, consulSecretRefsOf } from './discovery.js';
import { type ClusterProps, metadataOf } from './names.js';

/** The variable through which Garage gets each secret, and its key in {@link GarageCredentials}. */
export const SECRET_KEYS = {
  GARAGE_RPC_SECRET: 'rpc-secret',
  GARAGE_ADMIN_TOKEN: 'admin-token',
  GARAGE_METRICS_TOKEN: 'metrics-token',
} as const;

export interface SecretKeyRef {
  readonly name?: string;
  readonly key: string;
}

/**
 * Reads a token and trims it as Garage does with a file, since `echo` and editors add a line break.
 */
export function readToken(sources: Sources, { name = '', key }: SecretKeyRef): string {
  const value = readSecret(sources, name, key, 'environment').trim();
  if (/^[ -~]+$/.test(value)) return value;
  const cause = `key "${key}" must be one line of printable ASCII`;
  throw new InputError('Invalid', { kind: 'Secret', name, key }, cause);
}

export function readRpcSecret(sources: Sources, ref: SecretKeyRef): string {
  const value = readToken(sources, ref);
  if (/^[0-9a-f]{64}$/i.test(value)) return value;
  const { name = '', key } = ref;
  const cause = `key "${key}" must be 64 hex digits, as from "openssl rand -hex 32"`;
  throw new InputError('Invalid', { kind: 'Secret', name, key }, cause);
}

/** Derives 32 bytes in hex from a secret. The result does not reveal the secret. */
export function derive(hexSecret: string, purpose: string): string {
  return createHmac('sha256', Buffer.from(hexSecret, 'hex')).update(purpose).digest('hex');
}

export function derivedAdminToken(rpcSecret: string): string {
  return derive(rpcSecret, 'admin-token');
}

export function suppliedRpcSecretOf({ spec }: GarageClusterResource): SecretKeyRef | undefined {
  return spec.connectTo?.rpcSecretRef ?? spec.network?.rpcSecretRef;
}

/** A cluster with `connectTo` never generates an RPC secret, as it needs that of the other one. */
function copiesRpcSecret({ spec }: GarageClusterResource): boolean {
  return Boolean(spec.connectTo ?? spec.network?.rpcSecretRef);
}

export function rpcSecretRefOf(cluster: GarageClusterResource): Required<SecretKeyRef> {
  const name = `${cluster.metadata.name}-rpc-secret${copiesRpcSecret(cluster) ? '-snapshot' : ''}`;
  return { name, key: SECRET_KEYS.GARAGE_RPC_SECRET };
}

export function credentialsBaseName({ metadata }: GarageClusterResource): string {
  return `${metadata.name}-credentials`;
}

interface RpcSecretProps extends ClusterProps {
  /** 32 bytes in hex. */
  readonly rpcSecret: string;
}

/**
 * The Secret that holds the RPC secret. A generated one outlives the cluster, as the claims do,
 * because S3 keys are derived from it.
 */
export class RpcSecret extends k8s.KubeSecret {
  constructor(scope: Construct, id: string, { cluster, rpcSecret }: RpcSecretProps) {
    const { name, key } = rpcSecretRefOf(cluster);
    // The copy of a supplied secret is deleted, or it would override the secret that is supplied to
    // a later cluster of the same name.
    const annotations = copiesRpcSecret(cluster) ? DELETED_BY_OPERATOR : OUTLIVES_OWNER;
    super(scope, id, {
      metadata: { ...metadataOf(cluster), name, annotations },
      ...opaque({ [key]: rpcSecret }),
    });
  }
}

/** @throws InputError if a Secret that `discovery.consul` names lacks its entry. */
export function consulEntriesOf(
  { spec }: GarageClusterResource,
  sources: Sources,
): Record<string, string> {
  const { enabled, caCert } = { ...spec.discovery?.consul };
  const entries = consulSecretRefsOf(spec).map(({ key, ref }): [string, string] => [
    key,
    key === CONSUL_KEYS.token
      ? readToken(sources, ref)
      : readSecretFile(sources, ref.name ?? '', ref.key),
  ]);
  return {
    ...(enabled && caCert && { [CONSUL_KEYS.caCert]: caCert }),
    ...Object.fromEntries(entries),
  };
}

export interface GarageCredentialsProps extends RpcSecretProps {
  /** Holds the Secrets that `spec.admin` and `spec.discovery` name. */
  readonly sources: Sources;
}

/**
 * The secrets that pods start with, in a Secret that is named after its content. The old Secret
 * stays while a new token rolls out, so the operator can still call the pods that have the old
 * token. The hash in the name is keyed by the RPC secret, so it is of no use for guessing a token.
 * @throws InputError if a token is missing.
 */
export class GarageCredentials extends k8s.KubeSecret {
  constructor(
    scope: Construct,
    id: string,
    { cluster, rpcSecret, sources }: GarageCredentialsProps,
  ) {
    const { adminTokenSecretRef: admin, metricsTokenSecretRef: metrics } = cluster.spec.admin ?? {};
    const { namespace, labels } = metadataOf(cluster);
    const files = {
      [SECRET_KEYS.GARAGE_RPC_SECRET]: rpcSecret,
      [SECRET_KEYS.GARAGE_ADMIN_TOKEN]: admin
        ? readToken(sources, admin)
        : derivedAdminToken(rpcSecret),
      ...(metrics && { [SECRET_KEYS.GARAGE_METRICS_TOKEN]: readToken(sources, metrics) }),
      ...consulEntriesOf(cluster, sources),
    };
    const baseName = credentialsBaseName(cluster);
    const version = derive(rpcSecret, `credentials-name:${JSON.stringify(files)}`).slice(0, 8);
    super(scope, id, {
      metadata: {
        name: `${baseName}-${version}`,
        namespace,
        labels: { ...labels, [CONFIG_BASE_LABEL]: baseName },
        annotations: DELETED_BY_OPERATOR,
      },
      immutable: true,
      ...opaque(files),
    });
  }
}
