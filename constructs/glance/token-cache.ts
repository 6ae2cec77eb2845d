import { environmentName } from '../config/oslo.js';
import { layer } from '../config/sections.js';
import { fromSecret } from '../pod.js';
import { pluginSections } from './api-conf.js';
import type { SecretValue } from './credentials.js';
import type { ApiFeature } from './features/feature.js';
import type { PodResource } from './resource.js';

const SECTION = 'keystone_authtoken';
const STRATEGY = environmentName(SECTION, 'memcache_security_strategy');
const KEY = environmentName(SECTION, 'memcache_secret_key');

const MAKE_KEY = `[ -n "\${${KEY}:-}" ] || ${KEY}=$(head -c 32 /dev/urandom | base64)
export ${KEY}`;

/**
 * Makes keystonemiddleware encrypt and sign the tokens that it caches, since Memcached lets anyone
 * read and write. It needs the `cryptography` package for that, which Glance itself requires.
 *
 * The environment overrides config files, so an option that the user has set is left out here.
 */
export function tokenCacheEncryption(resource: PodResource, key?: SecretValue): ApiFeature {
  const { cache, extraConfig, secretConfig } = resource.spec;
  const own = {
    ...layer(pluginSections(resource), extraConfig)[SECTION],
    ...secretConfig?.[SECTION],
  };
  const needsKey = !own.memcache_secret_key;
  return {
    field: 'cache',
    props: cache,
    env: [
      ...(own.memcache_security_strategy ? [] : [{ name: STRATEGY, value: 'ENCRYPT' }]),
      ...(needsKey && key ? [fromSecret(KEY, { name: key.name, key: key.key })] : []),
    ],
    beforeStart: needsKey && !key ? MAKE_KEY : undefined,
  };
}
