import { deriveHashKey } from '../config/hash.js';
import { connectionUrl, readServicePassword } from './credentials.js';
import { featureInputs } from './features/index.js';
import { readIfPresent } from './features/inputs.js';
import type { GlanceProps } from './glance-props.js';
import { qualifiedName } from './resource.js';
import { renderStores } from './stores/index.js';

export function readsPassword({ servicePassword, resource }: GlanceProps): boolean {
  return !servicePassword && resource.spec.serviceUser.secretRef !== undefined;
}

/**
 * Unless one is given, derives a hash key from all the credentials together. Guessing it takes all
 * of them at once, among them the keys that an S3 server or Ceph issues at random. Without the
 * stores' credentials there is no key, and no password is hashed.
 */
export function hashKeyOf(props: GlanceProps): string | undefined {
  if (props.hashKey !== undefined || props.backendsSecretName) return props.hashKey;
  const inputs = { ...props, sources: props.sources ?? {} };
  return deriveHashKey(qualifiedName(props.resource), [
    props.connection ? '' : connectionUrl(inputs),
    readsPassword(props) ? readServicePassword(props.resource, inputs.sources) : '',
    ...Object.values(renderStores(props.backends, inputs.sources)),
    ...featureInputs(props.resource.spec)
      .filter(({ kind }) => kind === 'Secret')
      .map((input) => readIfPresent(input, inputs.sources)),
  ]);
}
