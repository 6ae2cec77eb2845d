import { stringify as toToml } from 'smol-toml';
import { CLIENT_SECRET_KEY, REGISTRY } from '../../../crds/site/index.js';
import {
  folderOf,
  HEALTH_PATH,
  type Hosting,
  IDENTITY_HEADERS,
  loginOf,
  paths,
  RESERVED_FOLDER,
  TOKEN_APPLICATIONS,
} from '../layout.js';
import { pattern } from './escape.js';

/** OAuth2 Proxy does not start without a provider, even if no request needs one. */
const NO_PROVIDER = {
  clientID: 'none',
  clientSecret: 'none',
  loginURL: 'https://login.invalid/',
  redeemURL: 'https://login.invalid/',
  oidcConfig: {
    issuerURL: 'https://login.invalid/',
    jwksURL: 'https://login.invalid/',
    skipDiscovery: true,
  },
};

/** Sessions, and which requests need one. Who may then enter is nginx's decision. */
export function oauth2Cfg(hosting: Hosting): string {
  const { site, settings } = hosting;
  const prefix = `${site.path.encoded}${RESERVED_FOLDER}/oauth2`;
  return `${toToml({
    proxy_prefix: prefix,
    // Without a host, it is the one that the visitor asked for.
    redirect_url: `${prefix}/callback`,
    email_domains: ['*'],
    skip_provider_button: true,
    skip_auth_routes: openRoutes(hosting),
    skip_auth_preflight: site.corsOrigins !== undefined,
    cookie_name: `_site_${site.id}`,
    // A cookie's path cannot hold a semicolon, so it ends before the segment that has one.
    cookie_path: site.path.encoded.replace(/[^/]*;.*/, ''),
    cookie_secure: settings.routing.scheme === 'https',
    cookie_samesite: 'lax',
    cookie_expire: '12h',
    cookie_csrf_per_request: true,
    cookie_csrf_per_request_limit: 5,
    // Only the claims are used, and whole tokens would overflow a gateway's headers.
    session_cookie_minimal: true,
    custom_templates_dir: paths.templates,
    exclude_logging_paths: [HEALTH_PATH],
  }).trimEnd()}\n`;
}

/** Each is `method=pattern`, or `!=` for its opposite; an empty method is any. */
function openRoutes(hosting: Hosting): string[] {
  if (!loginOf(hosting)) return ['=^/'];
  const below = (folder: string) => `^/[^/]+/[^/]+/${pattern(folder)}`;
  if (hosting.site.type === 'public') return [`!=${below(folderOf('site-admin'))}`];
  const open = TOKEN_APPLICATIONS.map((name) => `=${below(folderOf(name))}`);
  // The bare path only redirects, and the session's cookie is not sent to it.
  return [`=^${HEALTH_PATH}$`, '=^/[^/]+/[^/]+$', ...open];
}

/** The listener, the upstream and the provider. */
export function alphaOauth2Cfg(hosting: Hosting): string {
  const login = loginOf(hosting);
  const provider = login
    ? {
        clientID: login.client_id,
        clientSecretFile: `${paths.oidc}/${CLIENT_SECRET_KEY}`,
        scope: login.scope,
        code_challenge_method: 'S256',
        oidcConfig: { issuerURL: login.issuer_url, groupsClaim: login.groups_claim },
      }
    : NO_PROVIDER;
  const checks = { emailClaim: 'email', audienceClaims: ['aud'], insecureSkipNonce: false };
  const config = {
    server: { bindAddress: `:${REGISTRY['site-oauth2'].port}` },
    upstreamConfig: {
      proxyRawPath: true,
      upstreams: [
        { id: 'site-proxy', path: '/', uri: `http://127.0.0.1:${REGISTRY['site-proxy'].port}` },
      ],
    },
    injectRequestHeaders: Object.entries(IDENTITY_HEADERS).map(([claim, name]) => ({
      name,
      preserveRequestValue: false,
      values: [{ claimSource: { claim } }],
    })),
    providers: [
      {
        id: 'oidc',
        provider: 'oidc',
        ...provider,
        oidcConfig: { ...provider.oidcConfig, ...checks },
      },
    ],
  };
  // OAuth2 Proxy substitutes `$NAME` in this file before it reads it as YAML.
  return `${JSON.stringify(config, null, 2).replaceAll('$', '\\u0024')}\n`;
}
