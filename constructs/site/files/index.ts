import type { People } from '../../../crds/site/index.js';
import type { Files } from '../../config/hash.js';
import { files, type Hosting } from '../layout.js';
import { MIME_TYPES } from './mime-types.js';
import { nginxConf } from './nginx.js';
import { alphaOauth2Cfg, oauth2Cfg } from './oauth2.js';
import { listingFooter, listingHeader, logo, oauth2ErrorPage, retentionBanner } from './pages.js';

/** Read once, when a container starts. */
export function startupFiles(hosting: Hosting): Files {
  return {
    [files.nginx]: nginxConf(hosting),
    [files.mimeTypes]: MIME_TYPES,
    [files.oauth2]: oauth2Cfg(hosting),
    [files.oauth2Alpha]: alphaOauth2Cfg(hosting),
    [files.oauth2Error]: oauth2ErrorPage(hosting),
  };
}

/** Read for each request, so a change needs no restart. */
export function liveFiles(hosting: Hosting): Files {
  return {
    [files.header]: listingHeader(hosting),
    [files.footer]: listingFooter(hosting),
    [files.banner]: retentionBanner(hosting),
    [files.logo]: logo(hosting),
    [files.favicon]: logo(hosting),
  };
}

export function environment({ site, settings }: Hosting): Files {
  const authorized = (role: string, { users, groups }: People) => ({
    [`AUTHORIZED_${role}_USERS`]: users.join(','),
    [`AUTHORIZED_${role}_GROUPS`]: groups.join(','),
  });
  return {
    OWNER: site.owner,
    DEBUG: String(settings.site.log_level === 'DEBUG'),
    SITE_TYPE: site.type,
    SITE_PATH: site.path.encoded,
    LOG_LEVEL: settings.site.log_level,
    RETENTION_DATE: site.retentionDate,
    OIDC_INTROSPECTION_URL: settings.oidc?.introspection_url ?? '',
    ...authorized('ADMIN', site.administrators),
    ...authorized('STAFF', site.visitors),
  };
}
