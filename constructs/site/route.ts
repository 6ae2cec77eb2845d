import { REGISTRY } from '../../crds/site/index.js';
import type { Hosting } from './layout.js';

const { port } = REGISTRY['site-oauth2'];

/** The spec of the Ingress or the HTTPRoute. Either passes the path on as it is. */
export function routeSpec(hosting: Hosting): object {
  // Both match by whole segments, so this covers the path with and without its last slash.
  const prefix = hosting.site.path.encoded.slice(0, -1);
  return (hosting.settings.routing.mode === 'Ingress' ? ingress : httpRoute)(hosting, prefix);
}

function ingress({ site, settings: { routing } }: Hosting, prefix: string): object {
  const { host, ingress_path_type: pathType, ingress_tls_secret: secretName } = routing;
  const backend = { service: { name: site.id, port: { number: port } } };
  // Other types may match by characters, and `/a/b` would then take in the site `/a/bc`.
  const path = pathType === 'Prefix' ? prefix : site.path.encoded;
  return {
    ingressClassName: routing.ingress_class,
    tls: secretName && [{ secretName, hosts: host && [host] }],
    rules: [{ host, http: { paths: [{ path, pathType, backend }] } }],
  };
}

function httpRoute({ site, settings: { routing } }: Hosting, prefix: string): object {
  const { host, gateway } = routing;
  return {
    parentRefs: [
      {
        group: 'gateway.networking.k8s.io',
        kind: 'Gateway',
        name: gateway?.name,
        namespace: gateway?.namespace,
        sectionName: gateway?.section_name,
      },
    ],
    hostnames: host && [host],
    rules: [
      {
        matches: [{ path: { type: 'PathPrefix', value: prefix } }],
        backendRefs: [{ group: '', kind: 'Service', name: site.id, port, weight: 1 }],
      },
    ],
  };
}
