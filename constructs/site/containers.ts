import {
  type Application,
  type ApplicationName,
  CUSTOM,
  REGISTRY,
  resourcesOf,
  type SiteModel,
  TOKEN_VARIABLE,
} from '../../crds/site/index.js';
import { files, HEALTH_PATH, type Hosting, loginOf, paths } from './layout.js';
import { COOKIE_SECRET_KEY, oauth2SecretName, PORT_NAME } from './names.js';

/** The kubelet would otherwise tell every container where the API server is. */
const BLANKED = [
  'NAMESPACE',
  ...['SERVICE_HOST', 'SERVICE_PORT', 'SERVICE_PORT_HTTPS', 'PORT'].map((v) => `KUBERNETES_${v}`),
  ...['', '_ADDR', '_PORT', '_PROTO'].map((suffix) => `KUBERNETES_PORT_443_TCP${suffix}`),
];

const FRONT_PORT = REGISTRY['site-oauth2'].port;

/** Those that face visitors do not get the master token. */
const TOKENLESS: readonly ApplicationName[] = ['site-oauth2', 'site-proxy', CUSTOM];

/** The other applications run their image's own entry point. */
const FRONT: Partial<Record<ApplicationName, object>> = {
  'site-oauth2': {
    command: [
      'oauth2-proxy',
      `--config=${paths.files}/${files.oauth2}`,
      `--alpha-config=${paths.files}/${files.oauth2Alpha}`,
    ],
    ports: [{ name: PORT_NAME, containerPort: FRONT_PORT, protocol: 'TCP' }],
    readinessProbe: probe('/ping'),
  },
  'site-proxy': {
    command: ['nginx', '-e', 'stderr', '-c', `${paths.files}/${files.nginx}`],
    // nginx listens on loopback, so it is asked as a visitor would ask it.
    readinessProbe: probe(HEALTH_PATH),
  },
};

export function containerOf(application: Application, hosting: Hosting): object {
  const { name, image } = application;
  const { site } = hosting;
  const resources = resourcesOf(name, site.tier);
  return {
    name,
    image,
    ...FRONT[name],
    envFrom: [{ configMapRef: { name: site.id } }],
    env: variablesOf(application, site),
    resources: { requests: resources, limits: resources },
    volumeMounts: mountsOf(name, hosting),
    securityContext: {
      readOnlyRootFilesystem: name !== CUSTOM,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

export function scratchVolumeOf(name: ApplicationName): string {
  return `${name}-tmp`;
}

function probe(path: string): object {
  return { httpGet: { path, port: FRONT_PORT }, periodSeconds: 5, timeoutSeconds: 5 };
}

function variablesOf({ name, env }: Application, { id, token }: SiteModel): object[] {
  const fromSecret = (variable: string, secret: string, key: string) => ({
    name: variable,
    valueFrom: { secretKeyRef: { name: secret, key } },
  });
  const partsOf = (value: string) => (token ? value.split(token) : [value]);
  const quotesToken = [...env.values()].some((value) => partsOf(value).length > 1);
  const variables = [
    ...BLANKED.map((blanked) => ({ name: blanked, value: '' })),
    ...(quotesToken || !TOKENLESS.includes(name)
      ? [fromSecret(TOKEN_VARIABLE, id, TOKEN_VARIABLE)]
      : []),
    // The kubelet fills the token in, so that it stands nowhere but in its Secret.
    ...[...env].map(([variable, value]) => ({
      name: variable,
      value: partsOf(value).map(unexpanded).join(`$(${TOKEN_VARIABLE})`),
    })),
    ...(name === 'site-oauth2'
      ? [fromSecret('OAUTH2_PROXY_COOKIE_SECRET', oauth2SecretName(id), COOKIE_SECRET_KEY)]
      : []),
  ];
  // Server-side apply refuses a list that repeats a name.
  return [...new Map(variables.map((variable) => [variable.name, variable])).values()];
}

/** The kubelet reads `$(NAME)` as another variable, and `$$` as `$`. */
function unexpanded(value: string): string {
  return value.replace(/\$(?=[$(]|$)/g, '$$$$');
}

function mountsOf(name: ApplicationName, hosting: Hosting): object[] {
  const readOnly = (volume: keyof typeof paths) => ({
    name: volume,
    mountPath: paths[volume],
    readOnly: true,
  });
  const scratch = { name: scratchVolumeOf(name), mountPath: paths.scratch };
  if (name === 'site-oauth2') {
    const login = loginOf(hosting) ? [readOnly('oidc')] : [];
    return [readOnly('files'), readOnly('templates'), ...login, scratch];
  }
  // A folder of the volume, which keeps lost+found out of the site.
  const content = { name: 'content', mountPath: paths.content, subPath: 'content' };
  return [
    name === 'site-proxy' ? { ...content, readOnly: true } : content,
    ...(name === CUSTOM ? [] : [readOnly('files')]),
    scratch,
  ];
}
