import { posix } from 'node:path';
import type { ErrorPage, Origin, SiteModel } from '../../../crds/site/index.js';
import { paths } from '../layout.js';
import { nginxConstant, pattern } from './escape.js';
import { block, type Lines, whenMatches } from './nginx-syntax.js';

/** A feature's share of the config: variables for `http`, and directives for `server`. */
export interface Feature {
  readonly http?: Lines;
  readonly server?: Lines;
}

const METHODS = 'GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS';

export function responseFeatures(site: SiteModel): Feature[] {
  return [
    cors(site),
    noCache(site),
    { server: site.noRobots && 'add_header X-Robots-Tag noindex always;' },
    ...site.errorPages.map(errorPage),
  ];
}

function cors({ corsOrigins: origins, type }: SiteModel): Feature {
  if (!origins) return {};
  const anyone = origins.some(({ host }) => host === '*') || (!origins[0] && type === 'public');
  // Browsers send no cookie where the answer is `*`, so only a named origin acts as the visitor.
  const named = origins.filter(({ host }) => host !== '*').map(originPattern);
  const ifNamed = (name: string, value: string, otherwise: string) =>
    whenMatches({ source: '$http_origin', name, value, otherwise }, named);
  const source = '$request_method:$http_access_control_request_method';
  return {
    http: [
      ifNamed('cors_origin', '$http_origin', anyone ? '"*"' : '""'),
      ifNamed('cors_credentials', 'true', '""'),
      whenMatches({ source, name: 'is_preflight', value: '1', otherwise: '0' }, ['^OPTIONS:.']),
    ],
    server: [
      'add_header Access-Control-Allow-Origin $cors_origin always;',
      'add_header Access-Control-Allow-Credentials $cors_credentials always;',
      `add_header Access-Control-Allow-Methods "${METHODS}" always;`,
      'add_header Access-Control-Allow-Headers $http_access_control_request_headers always;',
      'add_header Vary Origin always;',
      // A browser takes the header only once, and an application may send it too.
      ['proxy', 'fastcgi'].flatMap((protocol) =>
        ['Origin', 'Credentials'].map(
          (header) => `${protocol}_hide_header Access-Control-Allow-${header};`,
        ),
      ),
      'if ($is_preflight) { return 204; }',
    ],
  };
}

function originPattern({ scheme = 'https?', host }: Origin): string {
  const subdomain = host.startsWith('*.') ? '[-a-z0-9.]+' : '';
  return `*^${scheme}://${subdomain}${pattern(subdomain ? host.slice(1) : host)}$`;
}

function noCache({ uncachedExtensions: extensions }: SiteModel): Feature {
  if (!extensions) return {};
  if (extensions.length === 0) return { server: 'expires -1;' };
  return {
    http: whenMatches(
      { source: '$uri', name: 'expiry', value: '-1', otherwise: 'off' },
      extensions.map((extension) => `*${pattern(`.${extension}`)}$`),
    ),
    server: 'expires $expiry;',
  };
}

/** A page has a location of its own, so that even a refused visitor sees the one for 403. */
function errorPage({ status, target, isUrl }: ErrorPage): Feature {
  const name = `error_${status}`;
  if (isUrl) return { http: nginxConstant(name, target), server: `error_page ${status} $${name};` };
  // nginx takes the content type from the location's extension.
  const extension = /^\.\w+$/.exec(posix.extname(target))?.[0] ?? '.html';
  const location = `/${name}${extension}`;
  return {
    http: nginxConstant(name, paths.content + target),
    server: [
      `error_page ${status} ${location};`,
      block(`location = ${location}`, 'internal;', `alias $${name};`),
    ],
  };
}
