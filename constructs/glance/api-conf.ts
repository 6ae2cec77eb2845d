import {
  DEFAULT_IMPORT_METHODS,
  storeIdOf,
  type GlanceBackendResource,
  type GlanceResource,
} from '../../crds/glance/index.js';
import { memcachedServers } from '../config/endpoints.js';
import { InputError } from '../config/input-error.js';
import { boundedList, literalSections } from '../config/oslo.js';
import { layer, type Sections } from '../config/sections.js';
import { unlessEmpty } from '../pod.js';
import { configuredWorkers } from './launch.js';
import { fileNames, paths } from './paths.js';
import type { PodResource } from './resource.js';
import { defaultBackend, enabledBackends } from './stores/index.js';

/** The options of `glance-api.conf` that belong to no feature. None is a credential. */
export function coreSections(
  { metadata, spec }: GlanceResource,
  backends: readonly GlanceBackendResource[],
): Sections {
  const { serviceUser } = spec;
  return literalSections({
    DEFAULT: {
      enabled_backends: enabledBackends(backends),
      enabled_import_methods: boundedList([
        ...new Set(spec.importMethods ?? DEFAULT_IMPORT_METHODS),
      ]),
      workers: configuredWorkers(spec),
    },
    database: {
      // The environment overrides it with the real URL.
      connection: 'mysql+pymysql://placeholder',
      connection_recycle_time: 600,
      max_retries: -1,
    },
    keystone_authtoken: {
      auth_type: 'password',
      auth_url: spec.keystoneEndpoint,
      www_authenticate_uri: unlessEmpty(spec.keystonePublicEndpoint) ?? spec.keystoneEndpoint,
      // Keystone refuses an application credential that is given a scope.
      ...(serviceUser.secretRef && {
        username: serviceUser.username,
        project_name: serviceUser.projectName,
        user_domain_name: serviceUser.userDomainName,
        project_domain_name: serviceUser.projectDomainName,
      }),
      region_name: unlessEmpty(spec.region),
      // Without it, every application credential that has access rules is refused.
      service_type: 'image',
      memcached_servers: memcachedServers(spec.cache).map(({ address }) => address),
    },
    glance_store: { default_backend: storeIdOf(defaultBackend(metadata.name, backends)) },
    // Links in replies take their scheme and host from the headers that a gateway adds.
    oslo_middleware: { enable_proxy_headers_parsing: true },
    paste_deploy: { flavor: 'keystone', config_file: paths.config + fileNames.paste },
  });
}

/** One section for each of `spec.plugins`, with its values as they are. */
export function pluginSections({ spec }: PodResource): Sections {
  return layer(
    ...(spec.plugins ?? []).map(({ configSection, config = {} }) => ({ [configSection]: config })),
  );
}

/** @throws InputError for a plugin or a middleware that is admitted but cannot be written. */
export function checkExtensions({ metadata, spec }: GlanceResource): void {
  const refuse = (field: string, cause: string): never => {
    const input = { kind: 'Glance', name: metadata.name, key: field };
    throw new InputError('Invalid', input, `${field} ${cause}`);
  };
  spec.plugins?.forEach((plugin, index) => {
    for (const field of ['name', 'configSection'] as const) {
      if (!plugin[field]) refuse(`spec.plugins[${index}].${field}`, 'is empty');
    }
  });
  spec.middleware?.forEach((middleware, index, all) => {
    for (const field of ['name', 'filterFactory'] as const) {
      if (!middleware[field]) refuse(`spec.middleware[${index}].${field}`, 'is empty');
    }
    if (all.findIndex(({ name }) => name === middleware.name) < index) {
      refuse(`spec.middleware[${index}].name`, `repeats "${middleware.name}"`);
    }
  });
}
