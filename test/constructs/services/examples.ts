import { Testing } from 'cdk8s';
import { KeystoneConfig, NeutronConfig, NovaConfig, sourcesOf } from '../../../index.js';
import { inCheckout } from '../../../tools/checkout.js';
import { manifestsIn } from '../../../tools/cluster/manifests.js';
import { merge } from '../../golden/cases.js';

export const EXAMPLES = manifestsIn(inCheckout('examples/services'));
export const CONSTRUCTS = { Keystone: KeystoneConfig, Nova: NovaConfig, Neutron: NeutronConfig };

export function example(kind: string, spec: object = {}) {
  return merge(
    EXAMPLES.find((object) => object.kind === kind),
    { spec },
  );
}

/** The construct of a resource, with the examples' Secrets under `secrets`. */
export function configOf({ kind, metadata, spec }, { secrets = {}, ...props } = {}) {
  const sources = { secrets: { ...sourcesOf(EXAMPLES).secrets, ...secrets } };
  return new CONSTRUCTS[kind](Testing.chart(), 'Config', { metadata, spec, sources, ...props });
}
