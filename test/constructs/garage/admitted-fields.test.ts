// Each field here must either reach the children or be refused with its reason.
import { Testing } from 'cdk8s';
import { expect, test } from '@jest/globals';
import { parse } from 'smol-toml';
import { autoNodesOf } from '../../../constructs/garage/auto-nodes.js';
import { garageToml } from '../../../constructs/garage/config.js';
import { GarageCluster, GarageNode } from '../../../constructs/garage/garage.js';
import * as crds from '../../../crds/garage/index.js';
import { cluster, clusterRef, manifest } from '../../crds/garage/resources.js';

function render(Type, kind: string, props) {
  const chart = Testing.chart();
  new Type(chart, 'Subject', { credentialsSecretName: 'credentials', ...props });
  return chart.toJson().filter((each) => each.kind === kind);
}

function firstNodeOf(storage: object) {
  const resource = cluster({ storage });
  const [node] = autoNodesOf(resource);
  const { violations } = crds.garageNodeKind.admit(JSON.parse(JSON.stringify(node)), {
    operation: 'create',
  });
  expect(violations).toEqual([]);
  const [{ spec }] = render(GarageNode, 'StatefulSet', { cluster: resource, node });
  return { ...spec, config: parse(garageToml(resource, node)) };
}

test("a path's capacity is Garage's share of it, and volume.size is the size of its claim", () => {
  const paths = [{ path: '/a', capacity: '1Gi', volume: { size: '2Gi' } }];
  const { config, volumeClaimTemplates } = firstNodeOf({ data: { paths } });
  expect(config.data_dir).toEqual([{ path: '/a', capacity: String(2 ** 30) }]);
  expect(volumeClaimTemplates[1].spec.resources.requests.storage).toBe('2Gi');
});

test('the claim of a path inherits what storage.data says and its own volume does not', () => {
  const selector = { matchLabels: { disk: 'fast' } };
  const data = {
    accessModes: ['ReadWriteOncePod'],
    selector,
    labels: { a: 'tier', b: 'tier' },
    annotations: { c: 'tier' },
    paths: [
      { path: '/a', capacity: '1Gi' },
      {
        path: '/b',
        capacity: '1Gi',
        volume: { accessModes: ['ReadWriteMany'], labels: { b: 'own' } },
      },
      { path: '/c', capacity: '1Gi', volume: { type: 'EmptyDir' } },
    ],
  };
  expect(firstNodeOf({ data }).volumeClaimTemplates.slice(1)).toMatchObject([
    {
      metadata: { labels: { a: 'tier', b: 'tier' }, annotations: { c: 'tier' } },
      spec: { accessModes: ['ReadWriteOncePod'], selector },
    },
    { metadata: { labels: { a: 'tier', b: 'own' } }, spec: { accessModes: ['ReadWriteMany'] } },
  ]);
});

test('an EmptyDir is limited to its size, and has no limit without one', () => {
  const storage = { metadata: { type: 'EmptyDir' }, data: { type: 'EmptyDir', size: '3Gi' } };
  expect(firstNodeOf(storage).template.spec.volumes.filter(({ emptyDir }) => emptyDir)).toEqual([
    { name: 'metadata', emptyDir: {} },
    { name: 'data', emptyDir: { sizeLimit: '3Gi' } },
  ]);
});

test("network.service reaches the gateways' Service, which publishes no admin port either", () => {
  const service = {
    type: 'LoadBalancer',
    labels: { a: 'b' },
    annotations: { c: 'd' },
    loadBalancerIP: '192.0.2.1',
    loadBalancerSourceRanges: ['192.0.2.0/24'],
  };
  const resource = cluster({ gateway: {}, network: { service } });
  const [api, admin] = render(GarageCluster, 'Service', { cluster: resource }).filter(
    ({ metadata }) => metadata.name.startsWith('garage-gateway'),
  );
  const { labels, annotations, loadBalancerIP, ...exposure } = service;
  expect(api).toMatchObject({
    metadata: { labels, annotations },
    spec: { ...exposure, ports: [{ name: 's3' }, { name: 'web' }] },
  });
  expect(api.spec.loadBalancerIP).toBeUndefined();
  expect(admin.spec).toMatchObject({ type: 'ClusterIP', ports: [{ name: 'admin' }] });
});

test('the job of the metrics is garage, whatever the cluster is called', () => {
  const resource = cluster({ monitoring: { enabled: true }, gateway: {} });
  resource.metadata.name = 'objects';
  const [{ spec }] = render(GarageCluster, 'ServiceMonitor', { cluster: resource });
  const services = render(GarageCluster, 'Service', { cluster: resource });
  const jobs = services.map(({ metadata }) => metadata.labels[spec.jobLabel]);
  expect(new Set(jobs)).toEqual(new Set(['garage']));
});

const handle = (spec: object) => [crds.garageClusterKind, { connectTo: { clusterRef }, ...spec }];
const site = (backendRef: object) => [
  crds.garageBucketKind,
  {
    clusterRef,
    website: { enabled: true },
    websiteExposure: { ingress: {}, backendRef: { name: 'web', ...backendRef } },
  },
];
const gateway = [crds.garageNodeKind, { clusterRef, zone: 'a', gateway: true, capacity: '1Gi' }];

test.each([
  ['spec.monitoring.enabled', handle({ monitoring: { enabled: true } })],
  ['spec.workers', handle({ workers: { resyncWorkerCount: 2 } })],
  ['spec.websiteExposure.backendRef.kind', site({ kind: 'Backend' })],
  ['spec.websiteExposure.backendRef.group', site({ kind: 'Service', group: 'example.com' })],
  ['spec.capacity', gateway],
])('%s is refused where it can do nothing, unless it is stored already', (field, [kind, spec]) => {
  const object = manifest(kind, spec);
  const refusedOn = (operation: string) =>
    kind.admit(object, { operation, previous: object }).violations.map((each) => each.field);
  expect(['create', 'update', 'reconcile'].map(refusedOn)).toEqual([[field], [], []]);
});
