import { describe, expect, test } from '@jest/globals';
import { parse } from 'smol-toml';
import { childrenOf } from '../../../../constructs/child.js';
import { garageToml } from '../../../../constructs/garage/config.js';
import { garageRenderers } from '../../../../constructs/garage/renderers.js';
import { garageClusterKind } from '../../../../crds/garage/index.js';
import { newScope } from '../../../../operator/controllers/garage/common.js';
import { cluster, manifest, STORAGE } from '../../../crds/garage/resources.js';
import { planAfter, plannedCondition } from './cluster-fixture.js';

const image = 'dxflrs/garage:v2.4.1';
const ref = (key: string) => ({ name: 'consul', key });
const CONSUL = { enabled: true, httpAddr: 'https://consul:8501/', serviceName: 'garage' };
const KUBERNETES = { kubernetes: { enabled: true } };

describe('Consul with a token and certificates', () => {
  const consul = {
    ...CONSUL,
    meta: { 'a"b': 'c\n[admin]' },
    tokenSecretRef: ref('token'),
    caCertSecretRef: ref('ca'),
    clientCertSecretRef: ref('cert'),
    clientKeySecretRef: ref('key'),
  };

  function render(entries = {}) {
    const scope = newScope();
    const secrets = {
      consul: { token: 'the-token\n', ca: 'CA', cert: 'CERT', key: 'KEY', ...entries },
      'garage-rpc-secret': { 'rpc-secret': '5a'.repeat(32) },
    };
    const resource = cluster({ image, discovery: { consul }, storage: { replicas: 1 } });
    garageRenderers[0].render(scope, resource, { sources: { secrets }, resources: [] });
    const objects = childrenOf(scope).map(({ manifest: each }) => each);
    const pod = objects.find(({ kind }) => kind === 'StatefulSet').spec.template.spec;
    const [{ env, volumeMounts }] = pod.containers;
    /** Reads a file from a Secret, as the container would. */
    function read(path: string): string {
      const mount = volumeMounts.find(({ mountPath }) => path.startsWith(`${mountPath}/`));
      const { secretName, items } = pod.volumes.find(({ name }) => name === mount.name).secret;
      const { key } = items.find((item) => path === `${mount.mountPath}/${item.path}`);
      const secret = objects.find(
        (each) => each.kind === 'Secret' && each.metadata.name === secretName,
      );
      return atob(secret.data[key]);
    }
    const config = parse(read(env.find(({ name }) => name === 'GARAGE_CONFIG_FILE').value));
    return { objects, pod, read, settings: config.consul_discovery };
  }

  test('finds each of them where its config says', () => {
    const { settings, read } = render();
    expect(settings).toMatchObject({
      consul_http_addr: 'https://consul:8501',
      token: 'the-token',
      meta: consul.meta,
    });
    const files = [settings.ca_cert, settings.client_cert, settings.client_key];
    expect(files.map(read)).toEqual(['CA', 'CERT', 'KEY']);
  });

  test('has the token in Secrets only', () => {
    const others = render().objects.filter(({ kind }) => kind !== 'Secret');
    expect(JSON.stringify(others)).not.toContain('the-token');
  });

  test.each(['token', 'ca', 'key'])('gets new pods with a new %s', (key) => {
    expect(render({ [key]: 'new' }).pod).not.toEqual(render().pod);
  });
});

test("discovery by Kubernetes defaults to the cluster's namespace and name", () => {
  expect(parse(garageToml(cluster({ discovery: KUBERNETES }))).kubernetes_discovery).toEqual({
    namespace: 'store',
    service_name: 'garage',
  });
});

test.each([
  ['is not enabled', { image, discovery: { consul: { ...CONSUL, enabled: false } } }],
  ['would crash the default image', { discovery: { consul: CONSUL } }],
  [
    'would crash the release',
    { image: 'mirror.test/dxflrs/garage:v2.4.0@sha256:00', discovery: KUBERNETES },
  ],
])('discovery that %s leaves the config as it was', (_name, spec) => {
  expect(garageToml(cluster(spec))).toBe(garageToml(cluster()));
});

test.each([
  [{ enabled: true }, /httpAddr: must be a URL.*serviceName: is required/s],
  [{ ...CONSUL, caCert: '/etc/ca.crt' }, /caCert: must be a certificate/],
  [{ ...CONSUL, clientCertSecretRef: ref('cert') }, /must be set together/],
  [
    { ...CONSUL, api: 'agent', clientCertSecretRef: ref('cert'), clientKeySecretRef: ref('key') },
    /sends no certificate/,
  ],
])('admission refuses the Consul settings %j', (consul, message) => {
  const given = manifest(garageClusterKind, { storage: STORAGE, discovery: { consul } });
  const { violations } = garageClusterKind.admit(given, { operation: 'create' });
  expect(violations.map((each) => `${each.field}: ${each.message}`).join('\n')).toMatch(message);
});

test.each([
  ['Compatible', image, { version: 'v2.4.1', features: ['kubernetes-discovery'] }],
  ['FeatureMissing', image, { version: 'v2.4.1', features: ['consul-discovery'] }],
  ['GarageVersionCrashesAtStart', 'dxflrs/garage:v2.4.0', {}],
  ['Compatible', 'garage:v2.4.0', { version: 'v2.4.0' }, ['kubernetes']],
  ['GarageVersionCrashesAtStart', 'garage@sha256:00', { version: 'cargo:2.4.0' }],
])(
  'DiscoveryCompatible is %s with the image %s and the report %j',
  (reason, given, reported, ...[discoveries]) => {
    const plan = planAfter(
      ({ nodeReports, nodeObjects }) => {
        Object.assign(nodeReports.get('garage-storage-1'), reported);
        nodeObjects[1].config.pod.discoveries = discoveries;
      },
      3,
      { image: given, discovery: KUBERNETES },
    );
    expect(plannedCondition(plan, 'DiscoveryCompatible').reason).toBe(reason);
  },
);
