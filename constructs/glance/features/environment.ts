/**
 * Gives a feature's options to a Glance whose config files someone else writes. oslo.config reads
 * every option from the environment too, whichever server runs Glance and wherever its files are.
 */
import { environmentName } from '../../config/oslo.js';
import { layer, type Sections, sortedEntries } from '../../config/sections.js';
import type { ApiFeature } from './feature.js';

/** The pipeline of Glance's own `glance-api-paste.ini` that has Keystone and the cache. */
const CACHING_FLAVOR = 'keystone+caching';

export interface Variable {
  readonly name: string;
  readonly value: string;
}

export function variablesOf(sections: Sections = {}): Variable[] {
  return sortedEntries(sections).flatMap(([section, options]) =>
    sortedEntries(options).map(([key, value]) => ({
      name: environmentName(section, key),
      // oslo.config strips the quotes that protect a value only in a file. Kubernetes would expand
      // `$(NAME)` unless the dollar sign is doubled.
      value: value.replace(/^"(.*)"$/s, '$1').replaceAll('$(', () => '$$('),
    })),
  );
}

/** The variables of the API's container. A filter cannot be added to another's pipeline, so one that has it is chosen. */
export function apiVariables({ config, filter }: ApiFeature, flavor = CACHING_FLAVOR): Variable[] {
  return variablesOf(layer(config, filter && { paste_deploy: { flavor } }));
}

/** Returns a feature that sets the same options through the environment. */
export function inEnvironment(feature: ApiFeature): ApiFeature {
  const { field, props, volumes, config } = feature;
  const sidecar = feature.sidecar?.bind(feature);
  return {
    field,
    props,
    volumes,
    env: apiVariables(feature),
    ...(sidecar && { sidecar: (files) => ({ ...sidecar(files), env: variablesOf(config) }) }),
  };
}
