import { expect, test } from '@jest/globals';
import { Testing } from 'cdk8s';
import { childrenOf } from '../../constructs/child.js';
import { RuntimeObjects } from '../../constructs/install/runtime.js';
import { operatorSettings, settingsOf } from '../../constructs/install/settings.js';
import { flagOf } from '../../operator/cli/manifests-flags.js';
import { FAMILIES } from '../../tools/chart/variants.js';
import { run } from '../../tools/setup/step.js';
import { byId, chart, helm, image, objectsIn } from './helm.js';

const AWKWARD = '{{ .Release.Name }} "%v": <&> \\ # é\nkind: Secret\n';

const EVERY_SETTING = {
  image,
  imagePullPolicy: 'Never',
  imagePullSecrets: ['registry', 'mirror'],
  namespace: '123',
  kinds: FAMILIES.toReversed(),
  replicas: 3,
  watchNamespace: 'no',
  clustersNamespace: 'fleet',
  clusterDomain: 'example.test',
  garageAdminTimeout: '90s',
  maxConcurrentReconciles: 3,
  logLevel: 'debug',
  resources: { limits: { cpu: 2, memory: '3Gi' } },
  nodeSelector: { constructor: 'yes' },
  tolerations: [{ key: 'infra', operator: 'Exists', tolerationSeconds: 31536000 }],
  affinity: {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'zone' }] },
  },
  priorityClassName: 'high',
  podAnnotations: { note: AWKWARD },
  env: [{ name: 'NOTE', value: AWKWARD }],
  settingsSecrets: { site: 'platform' },
  monitoring: true,
  monitoringLabels: { release: 'prometheus', 'app.kubernetes.io/name': 'other' },
};

const template = (values, ...flags) =>
  objectsIn(helm(['template', 'any', chart, '--values=-', ...flags], { image, ...values }));

async function manifests(settings) {
  const flags = Object.entries({ image, ...settings }).map(
    ([key, value]) => `${flagOf(key)}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  const print = (...more) => run('glance-operator', ['manifests', ...flags, ...more]);
  return objectsIn((await Promise.all([print(), print('--crds')])).join('---\n'));
}

test('the cases below cover every setting', () => {
  expect(Object.keys(EVERY_SETTING)).toEqual(Object.keys(operatorSettings.shape));
});

test.each([
  ['the defaults', {}],
  ['every setting', EVERY_SETTING],
])('with %s, it gives the objects of `manifests` and `manifests --crds`', async (_, settings) => {
  expect(template(settings)).toEqual(await manifests(settings));
});

const subsets = FAMILIES.reduce((all, name) => all.flatMap((set) => [set, [...set, name]]), [[]]);

test.each([
  ...subsets.slice(1).map((kinds, index) => ({
    kinds,
    monitoring: index % 3 === 0,
    ...(index % 2 === 0 && { watchNamespace: 'images' }),
  })),
  { clustersNamespace: 'fleet', settingsSecrets: { site: 'platform' } },
  { maxConcurrentReconciles: 1 },
  { maxConcurrentReconciles: 4 },
  { imagePullSecrets: [], tolerations: [], env: [], resources: {}, settingsSecrets: {} },
  { monitoring: true, monitoringLabels: {}, podAnnotations: {}, nodeSelector: {}, affinity: {} },
])('without the CRDs, %j gives the objects of the construct', (values) => {
  const runtime = new RuntimeObjects(Testing.chart(), 'runtime', settingsOf({ image, ...values }));
  const expected = childrenOf(runtime).map(({ manifest }) => manifest);
  expect(template({ ...values, crds: false })).toEqual(byId(expected));
});

test("the operator goes into the release's namespace, unless a value names another", () => {
  const namespaceOf = (values) =>
    template({ ...values, crds: false }, '--namespace=platform').find(
      ({ kind }) => kind === 'Deployment',
    ).metadata.namespace;
  expect([namespaceOf({}), namespaceOf({ namespace: 'other' })]).toEqual(['platform', 'other']);
});

test.each([
  [{ image: undefined }, /image/],
  [{ replica: 2 }, /replica/],
  [{ replicas: 0 }, /replicas/],
  [{ kinds: ['glanc'] }, /kinds.0/],
  [{ namespace: 'Images' }, /namespace/],
  [{ tolerations: [{ kye: 'infra' }] }, /kye/],
])('the schema refuses %j, and names the value', (values, field) => {
  const refusal = new RegExp(`schema\\(s\\)[^]*${field.source}`);
  expect(() => template(values)).toThrow(refusal);
});

test('Helm finds no fault in the chart', () => {
  expect(helm(['lint', '--strict', chart, '--values=-'], { image })).toContain('0 chart(s) failed');
});
