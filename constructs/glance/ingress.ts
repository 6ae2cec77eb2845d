import type { Construct } from 'constructs';
import { kinds } from '../../crds/kinds.js';
import { checkProps, subjectOf } from '../props.js';
import { ingressSpec } from '../routes.js';
import { Unstructured } from '../unstructured.js';
import { STALL_SECONDS } from './launch.js';
import { API_PORT } from './names.js';
import { resourceProps } from './props.js';
import { metadataOf, type ResourceProps } from './resource.js';

const NGINX = 'nginx.ingress.kubernetes.io';

/** By default ingress-nginx refuses a body of over 1 MB, and spools each upload to its own disk. */
const STREAMING = {
  [`${NGINX}/proxy-body-size`]: '0',
  [`${NGINX}/proxy-request-buffering`]: 'off',
  [`${NGINX}/proxy-read-timeout`]: `${STALL_SECONDS}`,
  [`${NGINX}/proxy-send-timeout`]: `${STALL_SECONDS}`,
};

/** The Ingress that `spec.ingress` asks for. */
export class GlanceIngress extends Unstructured {
  constructor(scope: Construct, id: string, props: ResourceProps) {
    checkProps(subjectOf(new.target, scope, id), resourceProps, props);
    const { resource } = props;
    const { ingress, tls: podTls } = resource.spec;
    if (!ingress) throw new Error('a GlanceIngress needs spec.ingress');
    const { hostname: host, ingressClassName, tls } = ingress;
    const annotations = {
      ...STREAMING,
      ...(podTls && { [`${NGINX}/backend-protocol`]: 'HTTPS' }),
      ...ingress.annotations,
    };
    const service = { name: resource.metadata.name, port: API_PORT };
    super(scope, id, {
      kind: kinds.Ingress,
      metadata: metadataOf(resource, { annotations }),
      spec: {
        ...ingressSpec({ service, rules: [{ host, path: '/' }], ingressClassName }),
        tls: tls && [{ hosts: [host], secretName: tls.secretName }],
      },
    });
  }
}
