import { expect, test } from '@jest/globals';
import { Testing } from 'cdk8s';
import {
  DbPurge,
  defineGlance,
  GlanceConfig,
  ImageCache,
  ImportPlugins,
  KubeGlance,
  KubeGlanceBackend,
  ScratchVolumes,
} from '../../index.js';
import { inputs, render } from '../constructs/glance/render.js';
import { manifestsOf, merge } from '../golden/cases.js';

const { glance, backends } = manifestsOf('images');

test('a custom resource is written as given, without defaults', () => {
  const chart = Testing.chart();
  const given = merge(glance, { spec: { importFiltering: { allowedPorts: [] } } });
  const { warnings } = new KubeGlance(chart, 'glance', {
    metadata: given.metadata,
    spec: given.spec,
  });
  new KubeGlanceBackend(chart, 'store', backends[0]);
  expect(chart.toJson()).toEqual([given, backends[0]]);
  expect(warnings).toEqual([expect.stringContaining('spec.importFiltering.allowedPorts')]);
});

test('admission refuses at synth, with every violation', () => {
  const bad = merge(glance, { spec: { staging: { sizeLimit: '100m' }, regoin: 'a' } });
  for (const make of [() => new KubeGlance(Testing.chart(), 'g', bad), () => defineGlance(bad)]) {
    expect(make).toThrow(
      /^Glance "images" is invalid:\n {2}spec.regoin: .*\n {2}spec.staging.sizeLimit: /,
    );
  }
  expect(() => defineGlance({ metadata: { name: 'a' }, spec: glance.spec })).toThrow(
    'metadata.namespace: is required',
  );
});

function configWith(features) {
  const chart = Testing.chart();
  return new GlanceConfig(chart, 'config', { ...inputs(), features: features(chart) });
}

test('feature constructs render the same config as the same fields of a spec', () => {
  const spec = {
    imageCache: { sizeLimit: '1Gi' },
    staging: { unbounded: true },
    importPlugins: { decompression: {} },
  };
  const config = configWith((chart) => [
    new ImageCache(chart, 'cache', spec.imageCache),
    new ScratchVolumes(chart, 'scratch', spec.staging),
    new ImportPlugins(chart, 'plugins', spec.importPlugins),
  ]);
  expect(config.name).toBe(render(spec).glance.config.name);
  expect(config.name).not.toBe(render().glance.config.name);
});

test('admission rules apply to single constructs too', () => {
  expect(() => configWith((c) => [new ImageCache(c, 'cache', { sizeLimit: 'lots' })])).toThrow(
    'spec.imageCache.sizeLimit',
  );
  expect(() => configWith((c) => [new ImportPlugins(c, 'p', { decompression: {} })])).toThrow(
    'staging',
  );
  const workload = { ...inputs(), config: { name: 'c' }, connection: { name: 'db', key: 'url' } };
  expect(() => new DbPurge(Testing.chart(), 'purge', { ...workload, schedule: 'often' })).toThrow(
    'spec.dbPurge.schedule',
  );
});

test("a purge's settings override the spec's, whatever else its props hold", () => {
  const { cronJob } = new DbPurge(Testing.chart(), 'purge', {
    ...inputs({ dbPurge: { schedule: '@weekly', suspend: true } }),
    config: { name: 'c' },
    connection: { name: 'db', key: 'url' },
    schedule: undefined,
    suspend: false,
  });
  expect(cronJob.toJson().spec).toMatchObject({ schedule: '@weekly', suspend: false });
});

test('a config uses the feature that it is given, and builds no other', () => {
  class SmallSidecar extends ImageCache {
    sidecar(config) {
      return { ...super.sidecar(config), resources: { limits: { memory: '99Mi' } } };
    }
  }
  const cache = new SmallSidecar(Testing.chart(), 'cache');
  const { glance, pods } = render(
    { imageCache: { sizeLimit: '1Gi' } },
    { props: { features: [cache] } },
  );
  expect(glance.imageCache).toBe(cache);
  expect(glance.config.features).toContain(cache);
  expect(glance.node.findAll().filter((each) => each instanceof ImageCache)).toEqual([]);
  expect(pods.api.spec.containers[1].resources).toEqual({ limits: { memory: '99Mi' } });
});

test('two features of one kind are refused, by their paths', () => {
  expect(() => configWith((c) => [new ImageCache(c, 'a'), new ImageCache(c, 'b')])).toThrow(
    'features[1]: test/a and test/b both stand for spec.imageCache',
  );
});

test('a Glance exposes the instances that it is made of', () => {
  const { glance } = render({ imageCache: {}, metrics: {}, caBundleSecretRef: { name: 'ca' } });
  const classes = {
    scratchVolumes: 'ScratchVolumes',
    importFilter: 'ImportFilter',
    importPlugins: 'ImportPlugins',
    imageCache: 'ImageCache',
    requestMetrics: 'RequestMetrics',
    privateCa: 'PrivateCa',
    servicePassword: 'ServicePassword',
    connection: 'DatabaseConnection',
    api: 'GlanceApi',
    dbPurge: 'DbPurge',
  };
  for (const [property, name] of Object.entries(classes)) {
    expect(glance[property].constructor.name).toBe(name);
    expect(glance.node.findAll()).toContain(glance[property]);
  }
  expect(render().glance.imageCache).toBeUndefined();
});
