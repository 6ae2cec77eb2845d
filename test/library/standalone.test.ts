import { expect, test } from '@jest/globals';
import { Chart, Testing } from 'cdk8s';
import { ConfigMap } from 'cdk8s-plus-28';
import { childrenOf } from '../../constructs/child.js';
import * as library from '../../index.js';
import { envOf, inputs } from '../constructs/glance/render.js';

const { AdmissionError, DbMigration, DbPurge, Glance, GlanceApi, GlanceConfig } = library;
const { ImageCache, ImportPlugins, ScratchVolumes } = library;

const image = { repository: 'example.test/glance', tag: '2026.1' };
const connection = { name: 'db', key: 'url' };
const API = { image, connection, openStackRelease: '2026.1', config: { name: 'own' } };

const podOf = ({ deployment }) => deployment.toJson().spec.template.spec;

test('a purge needs only an image and the URL of the database', () => {
  const chart = new Chart(Testing.app(), 'site', { namespace: 'images' });
  const { cronJob } = new DbPurge(chart, 'old', { image, connection, retentionDays: 7 });
  const { metadata, spec } = cronJob.toJson();
  expect(metadata).toMatchObject({
    name: expect.stringMatching(/^site-old-\w{8}-db-purge$/),
    namespace: 'images',
  });
  const { containers, volumes } = spec.jobTemplate.spec.template.spec;
  expect(containers[0].command.at(-1)).toBe(
    'glance-manage db purge --age_in_days 7 --max_rows 1000',
  );
  expect(envOf(containers[0])).toEqual({ OS_DATABASE__CONNECTION: { secretKeyRef: connection } });
  expect(volumes).toEqual([]);
});

test('a Job takes a ConfigMap, placement and volumes of its own', () => {
  const chart = Testing.chart();
  const config = new ConfigMap(chart, 'config', { metadata: { name: 'own' } });
  const migration = new DbMigration(chart, 'expand', {
    ...{ image, connection, config, step: 'db-expand', metadata: { name: 'edge' } },
    deployment: {
      nodeSelector: { role: 'control' },
      volumes: [{ name: 'ca', secret: { secretName: 'db-ca' } }],
      volumeMounts: [{ name: 'ca', mountPath: '/etc/db-ca' }],
    },
  });
  const [{ manifest, dependsOn }] = childrenOf(migration);
  const { containers, nodeSelector } = manifest.spec.template.spec;
  expect(manifest.metadata).not.toHaveProperty('namespace');
  expect(dependsOn).toEqual([expect.stringMatching(/^ConfigMap .*own$/)]);
  expect(nodeSelector).toEqual({ role: 'control' });
  expect(containers[0].command).toContain('--config-dir');
  expect(containers[0].volumeMounts.map(({ mountPath }) => mountPath)).toContain('/etc/db-ca');
});

test("an API on a ConfigMap of the user's gets its features through the environment", () => {
  const chart = Testing.chart();
  const features = [new ImageCache(chart, 'cache', { sizeLimit: '1Gi' })];
  const api = new GlanceApi(chart, 'api', {
    ...API,
    features,
    autoscaling: { maxReplicas: 5, targetCPUUtilization: 70 },
    tls: { secretRef: { name: 'certificate' } },
  });
  const { containers, volumes } = podOf(api);
  expect(volumes.map(({ name }) => name).join(' ')).toBe(
    'config staging tasks-work image-cache api-tls tmp',
  );
  expect(envOf(containers[0])).toMatchObject({ OS_PASTE_DEPLOY__FLAVOR: 'keystone+caching' });
  expect(Object.keys(envOf(containers[0])).filter((name) => /AUTHTOKEN/.test(name))).toEqual([]);
  expect(envOf(containers[1])).toMatchObject({ OS_DEFAULT__IMAGE_CACHE_DRIVER: 'sqlite' });
  expect(api.autoscaler.toJson().spec).toMatchObject({ minReplicas: 3, maxReplicas: 5 });
});

test('eventlet gets its number of workers, and only the folders that are mounted', () => {
  const props = { ...API, openStackRelease: '2025.2', apiServer: { workers: 4 } };
  const [api] = podOf(new GlanceApi(Testing.chart(), 'api', props)).containers;
  expect(envOf(api).OS_DEFAULT__WORKERS).toBe('4');
  expect(api.command.slice(-3)).toEqual([
    'glance-api',
    '--config-dir',
    '/etc/glance/glance-api.conf.d/',
  ]);
});

test('a GlanceConfig stands in for its resource', () => {
  const { resource, backends } = inputs();
  const [given, implied] = [{ resource }, {}].map((props) => {
    const chart = Testing.chart();
    const config = new GlanceConfig(chart, 'config', { resource, backends });
    new GlanceApi(chart, 'api', { ...props, config, connection, backendsSecret: { name: 's' } });
    new DbPurge(chart, 'purge', { ...props, config, connection });
    return chart.toJson();
  });
  expect(implied).toEqual(given);
});

test.each([
  ['GlanceApi', ['config', 'connection']],
  ['DbPurge', ['connection']],
  ['DbMigration', ['connection']],
  ['Glance', ['resource', 'backends']],
  ['GlanceConfig', ['resource', 'backends']],
  ['GlanceNetworkPolicy', ['resource', 'backends']],
  ['BackendsSecret', ['resource', 'backends', 'sources']],
  ['DatabaseConnection', ['resource', 'sources']],
  ['ServicePassword', ['resource', 'sources']],
  ['GlanceRoute', ['resource']],
  ['GlanceIngress', ['resource']],
  ['MariaDbDatabase', ['name', 'clusterName', 'database']],
  ['PrivateCa', ['spec.caBundleSecretRef.name']],
])('%s names each prop that it lacks', (name, missing) => {
  const lines = missing.map((prop) => `\n  ${prop}: is required`).join('');
  for (const props of [undefined, {}]) {
    const make = () => new library[name](Testing.chart(), 'it', props);
    expect(make).toThrow(AdmissionError);
    expect(make).toThrow(`${name} "test/it" is invalid:${lines}`);
  }
});

const whole = (chart) => ({ connection, config: new GlanceConfig(chart, 'config', inputs()) });
const backendsSecret = { name: 'stores' };

test.each([
  [ImageCache, () => ({ sizeLimt: '1Gi' }), 'spec.imageCache.sizeLimt: unknown field'],
  [ImageCache, () => ({ maintenanceInterval: '5s' }), 'must be at least 1m'],
  [ScratchVolumes, () => ({ sizeLimit: '1Gi', unbounded: true }), 'mutually exclusive'],
  [ImportPlugins, () => ({ injectMetadata: {} }), 'injectMetadata.properties: is required'],
  [DbPurge, () => ({ connection }), 'image: is required'],
  [DbPurge, () => ({ image, connection: { name: 'db' } }), 'connection.key: is required'],
  [DbPurge, () => ({ image, connection, schedule: 'often' }), 'schedule: invalid cron'],
  [DbPurge, () => ({ image, connection, retentionDay: 1 }), 'retentionDay: unknown field'],
  [DbPurge, () => ({ ...inputs(), connection }), 'config: is required'],
  [DbPurge, (c) => ({ ...whole(c), image }), 'image: cannot be given with a GlanceConfig'],
  [DbMigration, () => ({ image, connection, step: 'expand' }), 'step: must be one of'],
  [GlanceApi, () => ({ ...API, openStackRelease: undefined }), 'openStackRelease: is required'],
  [GlanceApi, () => ({ ...API, metadata: { name: 'Glance' } }), 'metadata.name: '],
  [
    GlanceApi,
    () => ({ ...API, autoscaling: { maxReplicas: 2, targetCPUUtilization: 70 } }),
    'autoscaling.maxReplicas: must be at least',
  ],
  [
    GlanceApi,
    (c) => ({ ...API, features: [new ImportPlugins(c, 'p', { decompression: {} })] }),
    'decompression needs ScratchVolumes',
  ],
  [
    GlanceApi,
    (c) => ({ ...API, features: [new library.ImportFilter(c, 'f')] }),
    'features[0]: must be the construct for one of',
  ],
  [GlanceApi, whole, 'backendsSecret: is required'],
  [
    GlanceApi,
    (c) => ({ ...whole(c), backendsSecret, features: [new ImageCache(c, 'cache')] }),
    'features: must be given to the GlanceConfig',
  ],
  [
    GlanceApi,
    () => ({ ...inputs(), connection, backendsSecret, config: { name: 'own' } }),
    'config: must be a GlanceConfig',
  ],
  [
    Glance,
    () => ({ ...inputs(), resource: { metadata: { name: 'a' }, spec: {} } }),
    'resource: must be what defineGlance returns',
  ],
])('%p refuses bad props, case %#', (Type, propsIn, message) => {
  const chart = Testing.chart();
  expect(() => new Type(chart, 'it', propsIn(chart))).toThrow(message);
});
