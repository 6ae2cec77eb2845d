/**
 * Renders the discovery sections of `garage.toml`, and collects what a node needs to log in to Consul.
 * Those entries are copied into the cluster's credentials, so that a new value restarts the pods.
 */
import {
  type ConsulDiscovery,
  enabledDiscoveriesOf,
  type GarageClusterResource,
  type GarageClusterSpec,
  type GarageNodeResource,
  imageOf,
  withheldDiscoveriesOf,
} from '../../crds/garage/index.js';
import { namespaceOf } from './names.js';

export const CONSUL_FOLDER = '/secrets/consul';

/** The keys in the cluster's credentials. */
export const CONSUL_KEYS = {
  token: 'consul-token',
  caCert: 'consul-ca.crt',
  clientCert: 'consul-client.crt',
  clientKey: 'consul-client.key',
} as const;

interface ConsulEntry {
  readonly key: string;
  readonly ref: NonNullable<ConsulDiscovery['tokenSecretRef']>;
}

interface DiscoveryProps {
  readonly cluster: GarageClusterResource;
  /** @default a node that has the cluster's image */
  readonly node?: GarageNodeResource;
}

/** An image gets no discovery that would crash it. The operator connects its nodes all the same. */
function effectiveDiscoveryOf({ cluster, node }: DiscoveryProps): GarageClusterSpec['discovery'] {
  const { discovery = {} } = cluster.spec;
  const withheld = withheldDiscoveriesOf(discovery, imageOf(node?.spec ?? {}, cluster.spec));
  const names = enabledDiscoveriesOf(discovery).filter((name) => !withheld.includes(name));
  return Object.fromEntries(names.map((name) => [name, discovery[name]]));
}

/** Returns the entries of users' Secrets that Consul needs, by their keys in the credentials. */
export function consulSecretRefsOf({ discovery }: GarageClusterSpec): ConsulEntry[] {
  const consul: Partial<ConsulDiscovery> = discovery?.consul?.enabled ? discovery.consul : {};
  return Object.entries({
    [CONSUL_KEYS.token]: consul.tokenSecretRef,
    [CONSUL_KEYS.caCert]: consul.caCertSecretRef,
    [CONSUL_KEYS.clientCert]: consul.clientCertSecretRef,
    [CONSUL_KEYS.clientKey]: consul.clientKeySecretRef,
  }).flatMap(([key, ref]) => (ref ? { key, ref } : []));
}

/** Returns the keys of the credentials that a node's pod mounts in {@link CONSUL_FOLDER}. */
export function consulFilesOf(props: DiscoveryProps): string[] {
  const { caCert, caCertSecretRef, clientCertSecretRef } = {
    ...effectiveDiscoveryOf(props)?.consul,
  };
  return [
    ...(caCertSecretRef || caCert ? [CONSUL_KEYS.caCert] : []),
    ...(clientCertSecretRef ? [CONSUL_KEYS.clientCert, CONSUL_KEYS.clientKey] : []),
  ];
}

export function needsConsulToken(props: DiscoveryProps): boolean {
  return effectiveDiscoveryOf(props)?.consul?.tokenSecretRef !== undefined;
}

export function discoverySettings(props: DiscoveryProps, consulToken?: string): object {
  const { cluster } = props;
  const { kubernetes, consul } = effectiveDiscoveryOf(props) ?? {};
  const pathOf = (key: string) =>
    consulFilesOf(props).includes(key) ? `${CONSUL_FOLDER}/${key}` : undefined;
  return {
    kubernetes_discovery: kubernetes && {
      namespace: kubernetes.namespace?.length ? kubernetes.namespace : namespaceOf(cluster),
      service_name: kubernetes.serviceName?.length ? kubernetes.serviceName : cluster.metadata.name,
      skip_crd: kubernetes.skipCRD,
    },
    consul_discovery: consul && {
      api: consul.api,
      // Garage appends a path that starts with a slash.
      consul_http_addr: consul.httpAddr?.replace(/\/$/, ''),
      service_name: consul.serviceName,
      ca_cert: pathOf(CONSUL_KEYS.caCert),
      client_cert: pathOf(CONSUL_KEYS.clientCert),
      client_key: pathOf(CONSUL_KEYS.clientKey),
      token: consulToken,
      tls_skip_verify: consul.tlsSkipVerify,
      tags: consul.tags,
      datacenters: consul.datacenters,
      meta: consul.meta,
    },
  };
}
