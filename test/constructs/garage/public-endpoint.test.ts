import { expect, test } from '@jest/globals';
import { parse } from 'smol-toml';
import { admit } from '../../../constructs/admit.js';
import { childrenOf } from '../../../constructs/child.js';
import { autoNodesOf } from '../../../constructs/garage/auto-nodes.js';
import { publicAddressesOf, PublicServices } from '../../../constructs/garage/public-endpoint.js';
import { garageRenderers } from '../../../constructs/garage/renderers.js';
import { garageClusterKind } from '../../../crds/garage/index.js';
import { newScope } from '../../../operator/controllers/garage/common.js';
import { cluster, manifest, node } from '../../crds/garage/resources.js';

const NODE_PORT = {
  type: 'NodePort',
  nodePort: { externalAddresses: ['a.example', '2001:db8::1'] },
};

function render(resource, ...others) {
  const scope = newScope();
  const renderer = garageRenderers.find(({ kind }) => kind.kind === resource.kind);
  renderer.render(scope, resource, { sources: {}, resources: [resource, ...others] });
  const all = childrenOf(scope).map((child) => child.manifest);
  const ofKind = (kind: string) => all.filter((each) => each.kind === kind);
  const configOf = ({ spec }) => {
    const { name } = spec.template.spec.volumes.find((volume) => volume.configMap).configMap;
    return parse(
      ofKind('ConfigMap').find(({ metadata }) => metadata.name === name).data['garage.toml'],
    );
  };
  return { services: ofKind('Service'), sets: ofKind('StatefulSet'), configOf };
}

test('each node port leads to one pod, which advertises it', () => {
  const { services, sets, configOf } = render(cluster({ publicEndpoint: NODE_PORT }));
  const { ports } = services.find(({ metadata }) => metadata.name === 'garage-rpc').spec;
  const routes = ports.map(({ nodePort, targetPort }) => [
    nodePort,
    ...sets
      .filter(({ spec }) =>
        spec.template.spec.containers[0].ports.some(({ name }) => name === targetPort),
      )
      .map((set) => configOf(set).rpc_public_addr),
  ]);
  expect(routes).toEqual([
    [30901, 'a.example:30901'],
    [30902, '[2001:db8::1]:30902'],
    [30903, 'a.example:30903'],
  ]);
});

test('a node keeps its port on a shared load balancer while others come and go', () => {
  const resource = cluster({ publicEndpoint: { type: 'LoadBalancer' }, gateway: { replicas: 1 } });
  const [first, , third, gateway] = autoNodesOf(resource);
  const before = new PublicServices(newScope(), 'Public', {
    cluster: resource,
    nodes: [gateway, first, third],
  });
  const status = { loadBalancer: { ingress: [{ hostname: 'lb.example' }] } };
  const services = childrenOf(before).map((child) => ({ ...child.manifest, status }));
  const nodes = autoNodesOf(resource).slice(1);
  expect(publicAddressesOf({ cluster: resource, nodes })).toEqual({});
  expect(publicAddressesOf({ cluster: resource, nodes, services })).toEqual({
    'garage-storage-1': 'lb.example:3901',
    'garage-storage-2': 'lb.example:3902',
    'garage-gateway-0': 'lb.example:3903',
  });
});

test("a GarageNode's own endpoint replaces the cluster's", () => {
  const own = node({
    publicEndpoint: { ...NODE_PORT, nodePort: { ...NODE_PORT.nodePort, basePort: 31000 } },
  });
  const { services, sets, configOf } = render(
    own,
    cluster({ publicEndpoint: { type: 'LoadBalancer' } }),
  );
  expect(services).toMatchObject([
    {
      metadata: { name: 'manual-rpc' },
      spec: { type: 'NodePort', ports: [{ nodePort: 31000, targetPort: 'rpc' }] },
    },
  ]);
  expect(configOf(sets[0]).rpc_public_addr).toBe('a.example:31000');
});

test('an edge gateway is behind the main Service, and dials its bootstrap peers', () => {
  const bootstrapPeers = [`${'a'.repeat(64)}@east.example:3901`];
  const spec = { gateway: {}, connectTo: { clusterRef: { name: 'main' }, bootstrapPeers } };
  const { services, sets, configOf } = render(
    admit(garageClusterKind, manifest(garageClusterKind, spec, 'edge', 'store')),
  );
  expect(
    services.map(({ metadata, spec }) => [
      metadata.name,
      spec.selector['garage.rajsingh.info/tier'],
    ]),
  ).toEqual([
    ['edge', 'gateway'],
    ['edge-headless', undefined],
  ]);
  expect(sets.map((set) => configOf(set).bootstrap_peers)).toEqual([
    bootstrapPeers,
    bootstrapPeers,
  ]);
});

const site = (connection: object) => ({
  name: 'a',
  zone: 'a',
  connection: { adminApiEndpoint: 'http://a', ...connection },
});

test.each([
  [{ publicEndpoint: { type: 'Headless' } }, /publicEndpoint.type.*LoadBalancer or NodePort/],
  [{ publicEndpoint: { type: 'NodePort' } }, /externalAddresses.*needs a host/],
  [
    { publicEndpoint: { type: 'NodePort', nodePort: { externalAddresses: ['a:1'] } } },
    /without a port/,
  ],
  [{ remoteClusters: [site({}), site({})] }, /remoteClusters\[1\].name.*repeats/],
  [{ remoteClusters: [site({ adminApiEndpoint: 'a:3903' })] }, /adminApiEndpoint.*https/],
  [{ remoteClusters: [site({ storageRpcEndpointTemplate: 'a-{ordinal}' })] }, /must be host:port/],
])('%j is refused', (spec, message) => {
  expect(() => cluster(spec)).toThrow(message);
});
