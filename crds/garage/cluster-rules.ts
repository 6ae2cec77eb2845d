import {
  forbidden,
  invalid,
  invariant,
  warning,
  type FieldIssue,
  type Rule,
} from '../schema/rules.js';
import { clusterAnnotations } from './annotations.js';
import { hasPools, isAuto, type GarageClusterSpec as Spec } from './cluster-spec.js';
import { warnOfDiscovery } from './discovery.js';
import { fixed } from './fields.js';
import { DEFAULT_FACTOR } from './identity.js';
import { portsOf } from './settings.js';
import { disksOf, unsafeChanges, unsafeDiskChanges } from './volumes.js';

export function factorOf({ replication }: Spec): number {
  return replication?.factor ?? DEFAULT_FACTOR;
}

function* checkConnectTo({ connectTo, gateway, network }: Spec): Iterable<FieldIssue> {
  if (!connectTo || connectTo.clusterRef) return;
  if (gateway && !(connectTo.rpcSecretRef ?? network?.rpcSecretRef)) {
    yield invalid(['connectTo'], 'an edge gateway needs a clusterRef or an rpcSecretRef');
  }
  if (!gateway && !(connectTo.adminApiEndpoint && connectTo.adminTokenSecretRef)) {
    yield invalid(['connectTo'], 'needs a clusterRef, or adminApiEndpoint and adminTokenSecretRef');
  }
}

function* warnOfSiteMistakes(spec: Spec): Iterable<FieldIssue> {
  const { connectTo, gateway, network, remoteClusters = [], zone } = spec;
  if (connectTo && remoteClusters.length > 0)
    yield warning(
      ['remoteClusters'],
      'has no effect with connectTo, which names the one other site',
    );
  const own = remoteClusters.findIndex((remote) => remote.zone === zone);
  if (own >= 0 && remoteClusters.every((remote) => remote.zone === zone))
    yield warning(['remoteClusters', own, 'zone'], "is this site's own, so no other site is named");
  const ways = [
    connectTo?.clusterRef,
    connectTo?.adminApiEndpoint,
    connectTo?.bootstrapPeers?.length,
    network?.bootstrapPeers?.length,
  ];
  if (connectTo && gateway && !ways.some(Boolean))
    yield warning(
      ['connectTo'],
      'names no clusterRef, adminApiEndpoint or bootstrapPeers to connect to',
    );
}

function* checkVolumes(spec: Spec): Iterable<FieldIssue> {
  for (const tier of ['storage', 'gateway'] as const) {
    if (spec[tier]?.metadata?.paths?.length) {
      yield forbidden([tier, 'metadata', 'paths'], 'only data can have several disks');
    }
  }
  const { replicas, metadata, data } = spec.storage ?? {};
  if (!replicas || !isAuto(spec, 'storage')) return;
  if (!metadata) yield { at: ['storage', 'metadata'], message: 'is required', cause: 'Required' };
  if (!data) yield { at: ['storage', 'data'], message: 'is required', cause: 'Required' };
  else if (data.type !== 'EmptyDir' && !data.size && !data.paths?.length) {
    yield invalid(['storage', 'data'], 'needs a size or paths');
  }
}

function* warnOfDataRisks(spec: Spec): Iterable<FieldIssue> {
  const { replicas, metadata, data } = spec.storage ?? {};
  if (!replicas || !isAuto(spec, 'storage')) return;
  if (replicas < factorOf(spec) && !hasPools(spec)) {
    const message = `is below the replication factor, ${factorOf(spec)}; without further GarageNodes, no layout is applied and no node removed`;
    yield warning(['storage', 'replicas'], message);
  }
  for (const [name, volume] of Object.entries({ metadata, data })) {
    if (volume?.type !== 'EmptyDir') continue;
    yield warning(['storage', name, 'type'], 'a node loses this whenever its pod is replaced');
  }
  const restoresData = [data, ...disksOf(data)].some((volume) => volume?.dataSourceRef);
  if (restoresData !== Boolean(metadata?.dataSourceRef)) {
    yield warning(['storage'], 'a restore needs a dataSourceRef for both metadata and data');
  }
}

function* checkPortsAndCounts(spec: Spec): Iterable<FieldIssue> {
  const byPort = new Map<unknown, string>();
  for (const [name, port] of Object.entries(portsOf(spec))) {
    const other = byPort.get(port);
    if (other)
      yield invalid([], `the ${other} and ${name} listeners both have port ${String(port)}`);
    byPort.set(port, name);
  }
  const nodes = (spec.storage?.replicas ?? 0) + (spec.gateway?.replicas ?? 0);
  const isCounted = isAuto(spec, 'storage') && !hasPools(spec);
  if (isCounted && (spec.layoutManagement?.minNodesHealthy ?? 0) > nodes) {
    yield invalid(['layoutManagement', 'minNodesHealthy'], `must not exceed the ${nodes} replicas`);
  }
}

function* checkUpdate(spec: Spec, previous: Spec): Iterable<FieldIssue> {
  if (previous.storage && !spec.storage) {
    yield forbidden(['storage'], 'cannot be removed, as it holds the data; delete the resource');
  }
  if (
    (['storage', 'gateway'] as const).some((tier) => isAuto(spec, tier) && !isAuto(previous, tier))
  ) {
    yield forbidden(['layoutPolicy'], 'cannot go from Manual back to Auto');
  }
  if (!previous.storage) return;
  if (portsOf(spec).admin !== portsOf(previous).admin)
    yield invalid(['admin'], 'the port is immutable');
  if (factorOf(spec) !== factorOf(previous)) {
    const request = `${clusterAnnotations.purgeClusterLayout.key}=factor=${factorOf(spec)}`;
    yield warning(
      ['replication', 'factor'],
      `once there is a layout, this changes only through a migration that stops all nodes; the annotation ${request} starts it`,
    );
  }
  if ((spec.database?.engine ?? 'lmdb') !== (previous.database?.engine ?? 'lmdb')) {
    yield invalid(
      ['database', 'engine'],
      'is immutable, as another engine starts with no metadata',
    );
  }
}

function* checkVolumeUpdate(spec: Spec, previous: Spec): Iterable<FieldIssue> {
  const isLive = (tier: 'storage' | 'gateway') =>
    previous[tier]?.replicas && spec[tier] && isAuto(spec, tier);
  for (const tier of (['storage', 'gateway'] as const).filter(isLive)) {
    yield* unsafeChanges([tier, 'metadata'], spec[tier]?.metadata, previous[tier]?.metadata);
  }
  if (!isLive('storage')) return;
  const [data, previousData] = [spec.storage?.data, previous.storage?.data];
  yield* unsafeChanges(['storage', 'data'], data, previousData);
  yield* unsafeDiskChanges(['storage', 'data', 'paths'], disksOf(data), disksOf(previousData));
}

export const clusterRules: readonly Rule<Spec>[] = [
  invariant({
    cel: 'has(self.storage) != has(self.connectTo)',
    message: 'exactly one of storage or connectTo must be set',
    reads: [],
    holds: ({ storage, connectTo }) => !storage !== !connectTo,
  }),
  ...[checkConnectTo, checkVolumes, warnOfDataRisks, checkPortsAndCounts].map((check) => ({
    check,
  })),
  { check: warnOfDiscovery },
  { check: warnOfSiteMistakes },
  ...[checkUpdate, checkVolumeUpdate].map((check): Rule<Spec> => ({
    check: (self, { previous }) => (previous ? check(self, previous) : []),
  })),
  fixed(['network', 'rpcSecretRef'], 'nodes with different secrets cannot meet'),
];
