import { Testing } from 'cdk8s';
import { childrenOf } from '../../../constructs/child.js';
import { sourcesOf } from '../../../constructs/config/index.js';
import { defineBackend, defineGlance, Glance } from '../../../constructs/glance/index.js';
import { decoded, manifestsOf, merge } from '../../golden/cases.js';

/** The admitted Glance `images` with its default backend `images-store`, and their Secrets. */
export function inputs(spec = {}, { backends = {}, secrets = {}, configMaps = {} } = {}) {
  const manifests = manifestsOf('images', spec, backends);
  return {
    resource: defineGlance(manifests.glance),
    backends: manifests.backends.map(defineBackend),
    sources: { secrets: merge(sourcesOf(manifests.secrets).secrets, secrets), configMaps },
  };
}

/** Synthesizes {@link inputs}. `props` are further props of the construct. */
export function render(spec = {}, { props = {}, ...given } = {}) {
  const glance = new Glance(Testing.chart(), 'glance', { ...inputs(spec, given), ...props });
  const children = childrenOf(glance);
  const child = (kind, prefix = '') =>
    children.find(({ manifest: m }) => m.kind === kind && m.metadata.name.startsWith(prefix));
  const find = (kind, prefix = '') => child(kind, prefix)?.manifest;
  const pods = {
    api: find('Deployment').spec.template,
    sync: find('Job').spec.template,
    purge: find('CronJob').spec.jobTemplate.spec.template,
  };
  return {
    glance,
    children,
    child,
    find,
    pods,
    api: pods.api.spec.containers[0],
    files: find('ConfigMap')?.data,
    secret: (prefix) => decoded(find('Secret', prefix)),
  };
}

export const MANAGED = { database: { host: undefined, clusterRef: { name: 'mariadb' } } };
export const UWSGI = { openStackRelease: '2026.1', image: { tag: '2026.1' } };
export const NETWORK_POLICY = {
  networkPolicy: { ingress: [{ namespaceSelector: { matchLabels: { team: 'compute' } } }] },
};
export const GATEWAY = { gateway: { hostname: 'images.test', parentRef: { name: 'edge' } } };
export const TLS = {
  mode: 'verify-full',
  caBundleSecretRef: { name: 'db-ca' },
  clientCertSecretRef: { name: 'db-client' },
};
export const SECOND_STORE = {
  type: 'S3',
  s3: { host: 'https://s3.test', bucket: 'second', credentialsSecretRef: { name: 'images-in-s3' } },
};

/** The value of an option in a rendered INI file. */
export function option(file, section, key) {
  const body = file.split('\n\n').find((block) => block.startsWith(`[${section}]`)) ?? '';
  const line = body.split('\n').find((text) => text.startsWith(`${key} = `));
  return line?.slice(key.length + 3);
}

export function envOf(container) {
  return Object.fromEntries(container.env.map((env) => [env.name, env.value ?? env.valueFrom]));
}
