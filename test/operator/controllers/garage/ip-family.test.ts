import { expect, test } from '@jest/globals';
import { planStorage } from '../../../../operator/controllers/garage/cluster/plan.js';
import { cluster } from '../../../crds/garage/resources.js';
import { nodeObjectsOf, observationOf } from './cluster-fixture.js';

const [V4, V6, BOTH, NONE] = [['192.0.2.1'], ['fd00::1'], ['192.0.2.1', 'fd00::1'], []];

/** Returns the addresses in the config that the plan writes. */
function listenersOf({ pods, service, before }, spec = {}) {
  const resource = cluster({ k2vApi: {}, ...spec, storage: { replicas: 2 } });
  resource.status = { ipFamily: before };
  const nodeObjects = nodeObjectsOf(resource);
  for (const [index, { pod }] of nodeObjects.entries())
    pod.status.podIPs = pods[index].map((ip) => ({ ip }));
  const observed = observationOf(resource, nodeObjects);
  const metadata = { name: 'garage', namespace: 'store' };
  observed.children.all.push({
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { ipFamilies: [service] },
  });
  const { manifest } = planStorage(resource, observed, new Date()).children.find(
    (child) => child.manifest.kind === 'ConfigMap',
  );
  return manifest.data['garage.toml'].match(/(?<=bind_addr = ").*(?=:\d+")/g);
}

test.each([
  ['a new IPv4 cluster', '0.0.0.0', { pods: [NONE, NONE], service: 'IPv4' }],
  ['a new IPv6 cluster', '[::]', { pods: [NONE, NONE], service: 'IPv6' }],
  ['IPv6 pods', '[::]', { pods: [V6, V6], service: 'IPv6' }],
  ['dual-stack pods', '[::]', { pods: [BOTH, BOTH], service: 'IPv4', before: 'IPv4' }],
  ['one host without IPv6', '0.0.0.0', { pods: [BOTH, V4], service: 'IPv4', before: 'IPv6' }],
  ["that host's pod replaced", '0.0.0.0', { pods: [BOTH, NONE], service: 'IPv4', before: 'IPv4' }],
  ['a dual-stack pod replaced', '[::]', { pods: [BOTH, NONE], service: 'IPv4', before: 'IPv6' }],
])('with %s, every listener binds %s', (_name, address, state) => {
  expect(listenersOf(state)).toEqual(Array(5).fill(address));
});

test('an address in the spec wins', () => {
  const spec = { s3Api: { bindAddress: '[::]:3900' } };
  expect(listenersOf({ pods: [V4, V4], service: 'IPv4' }, spec)).toContain('[::]');
});
