import type { Construct } from 'constructs';
import { DEFAULT_GATEWAY_PATH, DEFAULT_REQUEST_TIMEOUT } from '../../crds/glance/index.js';
import { kinds } from '../../crds/kinds.js';
import { unlessEmpty } from '../pod.js';
import { checkProps, subjectOf } from '../props.js';
import { gatewayRef, httpRouteSpec, serviceRef } from '../routes.js';
import { Unstructured } from '../unstructured.js';
import { API_PORT } from './names.js';
import { resourceProps } from './props.js';
import { metadataOf, type ResourceProps } from './resource.js';

/** The HTTPRoute that `spec.gateway` asks for. */
export class GlanceRoute extends Unstructured {
  constructor(scope: Construct, id: string, props: ResourceProps) {
    checkProps(subjectOf(new.target, scope, id), resourceProps, props);
    const { resource } = props;
    const { gateway } = resource.spec;
    if (!gateway) throw new Error('a GlanceRoute needs spec.gateway');
    const { parentRef, hostname, path = DEFAULT_GATEWAY_PATH } = gateway;
    const { requestTimeout = DEFAULT_REQUEST_TIMEOUT } = gateway;
    super(scope, id, {
      kind: kinds.HTTPRoute,
      metadata: metadataOf(resource, { annotations: gateway.annotations }),
      spec: httpRouteSpec({
        parentRefs: [
          gatewayRef({
            name: parentRef.name,
            namespace: unlessEmpty(parentRef.namespace),
            sectionName: unlessEmpty(parentRef.sectionName),
          }),
        ],
        hostnames: [hostname],
        pathPrefix: path.replace(/^\/?/, '/'),
        backendRef: serviceRef({ name: resource.metadata.name, port: API_PORT }),
        requestTimeout: requestTimeout === 'none' ? undefined : requestTimeout,
      }),
    });
  }
}
