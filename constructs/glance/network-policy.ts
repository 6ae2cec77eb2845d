import type { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import {
  type GlanceBackendResource,
  type GlanceSpec,
  selectorLabels,
} from '../../crds/glance/index.js';
import { kinds } from '../../crds/kinds.js';
import { memcachedServers, portOfUrl } from '../config/endpoints.js';
import type { Sources } from '../config/sources.js';
import { API_METRICS_PORT } from '../install/names.js';
import { unlessEmpty } from '../pod.js';
import { checkProps, subjectOf } from '../props.js';
import { Unstructured } from '../unstructured.js';
import { type Manifest, userFragment } from '../workloads.js';
import { databaseAddress } from './database.js';
import { brokerPorts } from './features/notifications.js';
import { stagesImports } from './features/staged-imports.js';
import { API_PORT, componentLabels } from './names.js';
import { backendsProps } from './props.js';
import { metadataOf, namespaceOf, type ResourceProps } from './resource.js';
import { storePorts } from './stores/index.js';
import { singlePorts, type PortRange } from './stores/store-type.js';

type EgressRule = Manifest<k8s.NetworkPolicyEgressRule>;

/** A policy sees the port of the DNS pod, not of its Service. On OpenShift that is 5353. */
const DNS = {
  ports: [53, 5353].flatMap((port) => ['UDP', 'TCP'].map((protocol) => ({ protocol, port }))),
};

export interface GlanceNetworkPolicyProps extends ResourceProps {
  /** Every backend that names the Glance, ready or not. */
  readonly backends: readonly GlanceBackendResource[];
  /** The objects that list Ceph's monitors and RabbitMQ's servers. Without them, the usual ports are opened. */
  readonly sources?: Sources;
  /** Lets the operator's health check in. */
  readonly operatorNamespace?: string;
  /** Lets the API's pods reach each other, even if the spec has no `glance-direct`. */
  readonly podsStageImports?: boolean;
}

/** The NetworkPolicy that `spec.networkPolicy` asks for, over the API's and the Jobs' pods. */
export class GlanceNetworkPolicy extends Unstructured {
  constructor(scope: Construct, id: string, props: GlanceNetworkPolicyProps) {
    checkProps(subjectOf(new.target, scope, id), backendsProps, props);
    const { resource } = props;
    const { networkPolicy, gateway } = resource.spec;
    // A rule without peers would admit everyone.
    if (!networkPolicy?.ingress.length) {
      throw new Error('a GlanceNetworkPolicy needs a source in spec.networkPolicy.ingress');
    }
    const gatewayNamespace =
      gateway && (unlessEmpty(gateway.parentRef.namespace) ?? namespaceOf(resource));
    const namespaces = [gatewayNamespace, props.operatorNamespace].flatMap((name) =>
      name ? { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } } : [],
    );
    const ownPods = {
      podSelector: { matchLabels: componentLabels(resource.metadata.name, 'api') },
    };
    const peers = props.podsStageImports || stagesImports(resource.spec) ? [ownPods] : [];
    super(scope, id, {
      kind: kinds.NetworkPolicy,
      metadata: metadataOf(resource),
      spec: {
        podSelector: { matchLabels: selectorLabels(resource.metadata.name) },
        policyTypes: ['Ingress', 'Egress'],
        ingress: [
          {
            ...tcp(singlePorts(API_PORT)),
            from: [...networkPolicy.ingress, ...namespaces, ...peers],
          },
          ...metricsIngress(resource.spec),
        ],
        egress: [
          ...derivedEgress(props),
          ...peers.map((peer) => ({ ...tcp(singlePorts(API_PORT)), to: [peer] })),
          ...(userFragment<EgressRule[]>(networkPolicy.additionalEgress) ?? []),
        ],
      } satisfies Manifest<k8s.NetworkPolicySpec>,
    });
  }
}

function metricsIngress({ metrics }: GlanceSpec): Manifest<k8s.NetworkPolicyIngressRule>[] {
  const from = metrics?.scrapeFrom;
  const ports = [{ protocol: 'TCP', port: API_METRICS_PORT.containerPort }];
  return from?.length ? [{ ports, from }] : [];
}

/** These rules name ports and no destinations, because a NetworkPolicy cannot name a host. */
function derivedEgress({
  resource,
  backends,
  sources = {},
}: GlanceNetworkPolicyProps): EgressRule[] {
  const { cache, keystoneEndpoint, notifications } = resource.spec;
  const portsByService = [
    singlePorts(databaseAddress(resource).port),
    singlePorts(...new Set(memcachedServers(cache).map(({ port }) => port))),
    storePorts(backends, sources),
    singlePorts(portOfUrl(keystoneEndpoint)),
    singlePorts(...new Set(brokerPorts(notifications, sources))),
  ];
  // A rule without ports would open them all.
  return [DNS, ...portsByService.filter((ports) => ports.length > 0).map(tcp)];
}

function tcp(ranges: readonly PortRange[]): Pick<EgressRule, 'ports'> {
  return { ports: ranges.map((range) => ({ protocol: 'TCP', ...range })) };
}
