import { createHmac } from 'node:crypto';
import type { ApiObject } from 'cdk8s';
import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { kinds } from '../../crds/kinds.js';
import {
  ID_LABEL,
  OPERATOR_BOUND,
  PATH_ANNOTATION,
  REGISTRY,
  siteLabels,
  type SiteModel,
  type SiteResource,
  type SiteSettingsInput,
  TOKEN_VARIABLE,
} from '../../crds/site/index.js';
import { AdmissionError } from '../admit.js';
import { OUTLIVES_OWNER, setChildOptions } from '../child.js';
import { canonicalJson } from '../config/hash.js';
import { opaque } from '../config/objects.js';
import { VerbatimObject } from '../verbatim.js';
import { defineSiteSettings, judgeSite } from './define.js';
import { environment, liveFiles, startupFiles } from './files/index.js';
import { type Hosting, loginOf } from './layout.js';
import { COOKIE_SECRET_KEY, filesName, oauth2SecretName, PORT_NAME } from './names.js';
import { routeSpec } from './route.js';
import { statefulSetSpec } from './workload.js';

/** Stands in for `session.secret_key` where there is none. It is no secret. */
export const PLACEHOLDER_KEY = 'placeholder-for-session.secret_key';

const PLACEHOLDER_MARK = {
  'glance-operator/placeholder': 'derived from a public stand-in for session.secret_key',
};
const REVISION = 'glance-operator/site-revision';
const AFFINITY_SECONDS = 10_800;

export interface SiteProps {
  /** The Site, admitted: what `defineSite` returns. */
  readonly resource: SiteResource;
  /**
   * What `--site-settings` would hold. A site with a login needs `session.secret_key`.
   * @default every setting's default
   */
  readonly settings?: SiteSettingsInput;
}

/** The eight objects that serve a website. */
export class Site extends Construct {
  readonly model: SiteModel;
  readonly claim: ApiObject;
  readonly statefulSet: ApiObject;
  readonly service: ApiObject;
  /** An Ingress or an HTTPRoute. */
  readonly route: ApiObject;

  readonly #namespace?: string;

  /** @throws AdmissionError with all that keeps the site from being served. */
  constructor(scope: Construct, id: string, { resource, settings: given }: SiteProps) {
    super(scope, id);
    const settings = defineSiteSettings(given);
    const { site, violations } = judgeSite(resource, settings);
    if (!site) throw new AdmissionError(`Site "${resource.metadata.name}"`, violations);
    const hosting = { site, settings };
    if (loginOf(hosting) && !settings.session.secret_key) {
      throw new Error('a site with a login needs settings.session.secret_key, to sign its cookies');
    }
    this.model = site;
    this.#namespace = resource.metadata.namespace;

    this.claim = this.#claim(hosting);
    this.statefulSet = this.#statefulSet(hosting);
    // Above all, no pod may mount a claim of this name that is someone else's.
    this.statefulSet.node.addDependency(this.claim, ...this.#inputs(hosting));
    this.service = this.#service();
    this.route = new VerbatimObject(this, 'Route', {
      kind: kinds[settings.routing.mode],
      metadata: this.#metadata(settings.routing.annotations),
      spec: routeSpec(hosting),
    });
    this.route.node.addDependency(this.service, this.statefulSet);
  }

  #metadata(annotations: object = {}, name = this.model.id) {
    return {
      name,
      namespace: this.#namespace,
      labels: siteLabels(this.model),
      annotations: { ...annotations, ...OPERATOR_BOUND },
    };
  }

  #inputs(hosting: Hosting): ApiObject[] {
    const { id, token } = this.model;
    const mark = sessionKeyOf(hosting) === PLACEHOLDER_KEY ? PLACEHOLDER_MARK : {};
    return [
      new k8s.KubeSecret(this, 'Token', {
        metadata: this.#metadata(),
        ...opaque({ [TOKEN_VARIABLE]: token }),
      }),
      new k8s.KubeSecret(this, 'CookieSecret', {
        metadata: this.#metadata(mark, oauth2SecretName(id)),
        ...opaque({ [COOKIE_SECRET_KEY]: sign(hosting, `oauth2-cookie:${id}`) }),
      }),
      new k8s.KubeConfigMap(this, 'Environment', {
        metadata: this.#metadata(),
        data: environment(hosting),
      }),
      new k8s.KubeConfigMap(this, 'Files', {
        metadata: this.#metadata({}, filesName(id)),
        data: { ...startupFiles(hosting), ...liveFiles(hosting) },
      }),
    ];
  }

  #claim({ site, settings: { kubernetes } }: Hosting): ApiObject {
    const claim = new VerbatimObject(this, 'Claim', {
      kind: kinds.PersistentVolumeClaim,
      metadata: this.#metadata(
        kubernetes.storage_deletion_policy === 'Retain' ? OUTLIVES_OWNER : {},
      ),
      spec: {
        accessModes: [kubernetes.storage_access_mode],
        storageClassName: kubernetes.storage_class,
        resources: { requests: { storage: `${site.quota}Gi` } },
      },
    });
    // A claim keeps what it was made with. Growth can be refused, so the operator asks for it apart.
    setChildOptions(claim, {
      yields: [
        ['spec', 'accessModes'],
        ['spec', 'storageClassName'],
        ['spec', 'resources', 'requests', 'storage'],
      ],
    });
    return claim;
  }

  #statefulSet(hosting: Hosting): ApiObject {
    const { path, token } = this.model;
    // Keyed, so that the annotation is no help in guessing the token.
    const revision = sign(
      hosting,
      `revision:${canonicalJson([startupFiles(hosting), environment(hosting), token])}`,
    );
    const { labels, annotations } = this.#metadata({ [REVISION]: revision });
    return new VerbatimObject(this, 'StatefulSet', {
      kind: kinds.StatefulSet,
      metadata: this.#metadata({ [PATH_ANNOTATION]: path.decoded }),
      spec: statefulSetSpec(hosting, { labels, annotations }),
    });
  }

  #service(): ApiObject {
    const { port } = REGISTRY['site-oauth2'];
    return new VerbatimObject(this, 'Service', {
      kind: kinds.Service,
      metadata: this.#metadata(),
      spec: {
        type: 'ClusterIP',
        selector: { [ID_LABEL]: this.model.id },
        ports: [{ name: PORT_NAME, port, targetPort: port, protocol: 'TCP' }],
        sessionAffinity: 'ClientIP',
        sessionAffinityConfig: { clientIP: { timeoutSeconds: AFFINITY_SECONDS } },
      },
    });
  }
}

function sessionKeyOf({ settings }: Hosting): string {
  return settings.session.secret_key ?? PLACEHOLDER_KEY;
}

/** 32 bytes, in the encoding that OAuth2 Proxy takes. */
function sign(hosting: Hosting, message: string): string {
  return createHmac('sha256', sessionKeyOf(hosting)).update(message).digest('base64url');
}
