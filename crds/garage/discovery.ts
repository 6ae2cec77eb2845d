/** The settings with which Garage finds its peers by itself, through Kubernetes or Consul. */
import * as z from 'zod';
import { flag, httpUrl, stringMap, text } from '../schema/fields.js';
import { type FieldIssue, forbidden, invalid, warning, withRules } from '../schema/rules.js';
import { optional, secretKeyRef } from './fields.js';
import { imageOf, type ImageFields } from './pods.js';

const kubernetes = z.object({
  enabled: optional(flag, 'Turns it on. The account of the pods then needs a Role.'),
  namespace: optional(text, "Where the nodes publish themselves; the cluster's own if unset."),
  serviceName: optional(text, "The label value that they share; the cluster's name if unset."),
  skipCRD: optional(flag, 'Garage does not install its CRD, and so needs no right to.'),
});

const consulFields = z.object({
  enabled: optional(flag, 'Turns it on.'),
  api: z.enum(['catalog', 'agent']).default('catalog').describe('The API that nodes register in.'),
  httpAddr: optional(text, 'The URL of Consul.'),
  serviceName: optional(text, 'The service that the nodes register as.'),
  caCert: optional(text, "The certificate of Consul's CA, in PEM."),
  caCertSecretRef: optional(secretKeyRef, 'The same, from a Secret.'),
  clientCertSecretRef: optional(secretKeyRef, 'A client certificate, for the `catalog` API.'),
  clientKeySecretRef: optional(secretKeyRef, 'Its key.'),
  tokenSecretRef: optional(secretKeyRef, 'An ACL token.'),
  tlsSkipVerify: optional(flag, "Accepts any certificate as Consul's."),
  tags: optional(z.array(text), 'Further tags of the service.'),
  meta: optional(stringMap, 'Further metadata of the service.'),
  datacenters: optional(z.array(text), "Where peers are looked up; Consul's own if unset."),
});
export type ConsulDiscovery = z.output<typeof consulFields>;

function* checkConsul(self: ConsulDiscovery): Iterable<FieldIssue> {
  if (!self.httpAddr || !httpUrl.safeParse(self.httpAddr).success)
    yield invalid(['httpAddr'], 'must be a URL that starts with http:// or https://');
  if (!self.serviceName) yield { at: ['serviceName'], message: 'is required', cause: 'Required' };
}

function* checkConsulTls(self: ConsulDiscovery): Iterable<FieldIssue> {
  const { caCert, caCertSecretRef, clientCertSecretRef, clientKeySecretRef } = self;
  if (caCert && caCertSecretRef)
    yield forbidden(['caCert'], 'cannot be combined with caCertSecretRef');
  else if (caCert && !caCert.includes('-----BEGIN CERTIFICATE-----'))
    yield invalid(['caCert'], 'must be a certificate in PEM');
  if (!clientCertSecretRef !== !clientKeySecretRef)
    yield invalid([], 'clientCertSecretRef and clientKeySecretRef must be set together');
  if (clientCertSecretRef && self.api === 'agent')
    yield forbidden(['clientCertSecretRef'], 'Garage sends no certificate to the agent API');
}

const consul = withRules(consulFields, {
  check: (self) => (self.enabled ? [...checkConsul(self), ...checkConsulTls(self)] : []),
});

export const discovery = z.object({
  kubernetes: optional(kubernetes, 'Through resources of `garagenodes.deuxfleurs.fr`.'),
  consul: optional(consul, 'Through a service in Consul.'),
});
type Discovery = z.output<typeof discovery>;

type DiscoveryName = keyof Discovery;

export function enabledDiscoveriesOf(settings: Discovery = {}): DiscoveryName[] {
  return (['kubernetes', 'consul'] as const).filter((name) => settings[name]?.enabled);
}

/** The official builds of these releases install no TLS provider, and panic when they need one. */
const CRASHES_WITH = new Map<string, readonly DiscoveryName[]>([
  ['2.3.0', ['consul']],
  ['2.4.0', ['consul', 'kubernetes']],
]);

/** @param version As Garage reports it, or as an image's tag has it. */
export function crashingDiscoveriesOf(version: string): readonly DiscoveryName[] {
  return CRASHES_WITH.get(version.replace(/^(cargo:|v)/, '')) ?? [];
}

/** Returns the enabled discoveries that are left out of a config, because its image would crash. */
export function withheldDiscoveriesOf(
  settings: Discovery | undefined,
  image: string,
): DiscoveryName[] {
  // A mirror has the official repository at the end of its path.
  const [, tag = ''] = /(?:^|\/)dxflrs\/garage:([^@]+)/.exec(image) ?? [];
  return enabledDiscoveriesOf(settings).filter((name) => crashingDiscoveriesOf(tag).includes(name));
}

export function* warnOfDiscovery(
  spec: ImageFields & { readonly discovery?: Discovery },
): Iterable<FieldIssue> {
  const enabled = enabledDiscoveriesOf(spec.discovery);
  for (const name of withheldDiscoveriesOf(spec.discovery, imageOf(spec))) {
    const message = `would crash ${imageOf(spec)}, and so is left out of its config; set image to v2.4.1 or later`;
    yield warning(['discovery', name], message);
  }
  if (enabled.includes('kubernetes') && !spec.serviceAccountName) {
    const message = 'needs a serviceAccountName with a Role on garagenodes.deuxfleurs.fr';
    yield warning(['discovery', 'kubernetes'], message);
  }
}
