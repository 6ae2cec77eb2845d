/**
 * The Ingress or HTTPRoute that exposes a bucket's website. The bucket's plan checks
 * `exposureProblem` before it builds one.
 */
import type { Construct } from 'constructs';
import {
  aliasOf,
  DEFAULT_PORTS,
  type GarageBucketResource,
  hasTiers,
  portsOf,
} from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { httpRouteSpec, ingressSpec } from '../routes.js';
import { Unstructured } from '../unstructured.js';
import { type ClusterProps, namespaceOf, webDomainOf } from './names.js';
import { frontServiceOf } from './services.js';

export interface WebsiteExposureProps extends ClusterProps {
  readonly bucket: GarageBucketResource;
}

function canonicalHostOf({ bucket, cluster }: WebsiteExposureProps): string {
  return aliasOf(bucket) + webDomainOf(cluster);
}

export function hostnamesOf(props: WebsiteExposureProps): string[] {
  const { hostnames = [] } = props.bucket.spec.websiteExposure ?? {};
  return hostnames.length > 0 ? hostnames : [canonicalHostOf(props)];
}

function backendOf({ bucket, cluster }: WebsiteExposureProps) {
  const given = bucket.spec.websiteExposure?.backendRef;
  const port = portsOf(cluster.spec).web ?? DEFAULT_PORTS.web;
  return given
    ? { namespace: namespaceOf(bucket), ...given, port }
    : { name: frontServiceOf(cluster), namespace: namespaceOf(cluster), port };
}

/** Returns a message if the website cannot be exposed as its bucket asks. */
export function exposureProblem(props: WebsiteExposureProps): string | undefined {
  const { bucket, cluster } = props;
  const { ingress, backendRef } = bucket.spec.websiteExposure ?? {};
  if (!backendRef && !(hasTiers(cluster.spec) && portsOf(cluster.spec).web)) {
    return `GarageCluster "${cluster.metadata.name}" has no Service for websites; set websiteExposure.backendRef`;
  }
  if (!ingress) return undefined;
  if (backendOf(props).namespace !== namespaceOf(bucket)) {
    return 'an Ingress cannot reach a Service in another namespace; use websiteExposure.gateway';
  }
  const known = [canonicalHostOf(props), aliasOf(bucket)];
  const unknownHost = hostnamesOf(props).find((host) => !known.includes(host));
  return (
    unknownHost &&
    `an Ingress cannot rewrite the host ${unknownHost}; use ${known.join(' or ')}, or websiteExposure.gateway`
  );
}

/** The Ingress or HTTPRoute of a bucket's website. */
export class WebsiteExposure extends Unstructured {
  constructor(scope: Construct, id: string, props: WebsiteExposureProps) {
    const { bucket } = props;
    const { ingress, gateway } = bucket.spec.websiteExposure ?? {};
    const { labels, annotations } = ingress ?? gateway ?? {};
    super(scope, id, {
      kind: ingress ? kinds.Ingress : kinds.HTTPRoute,
      metadata: {
        name: `${bucket.metadata.name}-website`,
        namespace: namespaceOf(bucket),
        labels,
        annotations,
      },
      spec: ingress ? ingressSpecOf(props) : routeSpecOf(props),
    });
  }
}

function ingressSpecOf(props: WebsiteExposureProps) {
  const { ingressClassName, tlsSecretName } = props.bucket.spec.websiteExposure?.ingress ?? {};
  return ingressSpec({
    service: backendOf(props),
    rules: hostnamesOf(props).map((host) => ({ host, path: '/' })),
    ingressClassName,
    tlsSecretName,
  });
}

function routeSpecOf(props: WebsiteExposureProps) {
  const hostnames = hostnamesOf(props);
  const canonicalHost = canonicalHostOf(props);
  return httpRouteSpec({
    parentRefs: props.bucket.spec.websiteExposure?.gateway?.parentRefs,
    hostnames,
    pathPrefix: '/',
    backendRef: backendOf(props),
    // Garage finds the bucket by the Host header.
    rewriteHost: hostnames.some((each) => each !== canonicalHost) ? canonicalHost : undefined,
  });
}
