import { expect, test } from '@jest/globals';
import { Cron, Duration, Size, Testing } from 'cdk8s';
import { CronJob, Deployment, EnvValue, StatefulSet, Volume } from 'cdk8s-plus-28';
import { ImageCache, ImportPlugins, ScratchVolumes } from '../../index.js';
import { envOf } from '../constructs/glance/render.js';

const API = { name: 'api', image: 'example.test/glance:1', securityContext: { user: 1001 } };

function workload(...more) {
  const chart = Testing.chart();
  const deployment = new Deployment(chart, 'own', { containers: [API, ...more] });
  const pod = () => chart.toJson().find(({ kind }) => kind === 'Deployment').spec.template.spec;
  return { chart, deployment, pod };
}

test('a cache brings its volume, its options and a sidecar that runs as the API does', () => {
  const { chart, deployment, pod } = workload();
  const props = { sizeLimit: Size.gibibytes(10), maintenanceInterval: Duration.minutes(2) };
  new ImageCache(chart, 'cache', props).attachTo(deployment);

  const { containers, volumes } = pod();
  const [api, sidecar] = containers;
  const options = {
    OS_DEFAULT__IMAGE_CACHE_DIR: '/var/lib/glance/image-cache',
    OS_DEFAULT__IMAGE_CACHE_DRIVER: 'sqlite',
    OS_DEFAULT__IMAGE_CACHE_MAX_SIZE: String(8 * 2 ** 30),
  };
  expect(volumes).toEqual([{ name: 'image-cache', emptyDir: { sizeLimit: '10240Mi' } }]);
  expect(envOf(api)).toEqual({ ...options, OS_PASTE_DEPLOY__FLAVOR: 'keystone+caching' });
  expect(envOf(sidecar)).toEqual(options);
  expect(api.volumeMounts).toEqual([
    { name: 'image-cache', mountPath: options.OS_DEFAULT__IMAGE_CACHE_DIR },
  ]);
  const { image, securityContext, volumeMounts } = api;
  expect(sidecar).toMatchObject({ image, securityContext, volumeMounts });
  expect(sidecar.command.at(-1)).toContain('-lt 120 ]');
  expect(sidecar.command.at(-1)).not.toContain('--config-dir');
});

test('features combine on one workload, and one feature serves several', () => {
  const { chart, deployment, pod } = workload();
  const cache = new ImageCache(chart, 'cache');
  cache.attachTo(deployment, { pasteFlavor: 'audited' });
  cache.attachTo(new StatefulSet(chart, 'other', { containers: [{ ...API, portNumber: 9292 }] }));
  new ScratchVolumes(chart, 'scratch', { sizeLimit: '1G' }).attachTo(deployment);
  const injectMetadata = { properties: { cost: '$(HOME)' }, ignoreUserRoles: ['"quoted"'] };
  new ImportPlugins(chart, 'plugins', { conversion: {}, injectMetadata }).attachTo(deployment);

  expect(pod().volumes).toContainEqual({ name: 'staging', emptyDir: { sizeLimit: '954Mi' } });
  expect(envOf(pod().containers[0])).toMatchObject({
    OS_PASTE_DEPLOY__FLAVOR: 'audited',
    OS_OS_GLANCE_STAGING_STORE__FILESYSTEM_STORE_DATADIR: '/var/lib/glance/staging',
    OS_IMAGE_IMPORT_OPTS__IMAGE_IMPORT_PLUGINS: '[image_conversion,inject_image_metadata]',
    OS_INJECT_METADATA_PROPERTIES__INJECT: 'cost:\\$$(HOME)',
    OS_INJECT_METADATA_PROPERTIES__IGNORE_USER_ROLES: '"quoted"',
  });
});

test("among several containers, the API's must be named", () => {
  const { chart, deployment, pod } = workload({ name: 'proxy', image: 'example.test/proxy:1' });
  const scratch = new ScratchVolumes(chart, 'scratch', { unbounded: true });
  expect(() => scratch.attachTo(deployment)).toThrow('has several containers');
  const [stranger] = workload().deployment.containers;
  expect(() => scratch.attachTo(deployment, { container: stranger })).toThrow('not a container of');

  scratch.attachTo(deployment, { container: deployment.containers[0] });
  expect(pod().containers.map(({ volumeMounts }) => volumeMounts?.length)).toEqual([2, undefined]);
  expect(pod().volumes).toContainEqual({ name: 'staging', emptyDir: {} });
});

test.each([
  [
    'a second cache',
    ({ chart, deployment }) => new ImageCache(chart, 'first').attachTo(deployment),
    'test/own already has test/first',
  ],
  [
    'a variable of the same name',
    ({ deployment }) =>
      deployment.containers[0].env.addVariable('OS_PASTE_DEPLOY__FLAVOR', EnvValue.fromValue('a')),
    'already sets OS_PASTE_DEPLOY__FLAVOR',
  ],
  [
    'a mount at the same path',
    ({ chart, deployment }) =>
      deployment.containers[0].mount(
        '/var/lib/glance/image-cache/',
        Volume.fromEmptyDir(chart, 'v', 'v'),
      ),
    'already mounts /var/lib/glance/image-cache/',
  ],
])('%s is refused, and the workload stays as it was', (_, prepare, message) => {
  const own = workload();
  prepare(own);
  const before = own.pod();
  expect(() => new ImageCache(own.chart, 'cache').attachTo(own.deployment)).toThrow(message);
  expect(own.pod()).toEqual(before);
});

test('what cannot hold a cache is refused with the reason', () => {
  const chart = Testing.chart();
  const cache = new ImageCache(chart, 'cache');
  const job = new CronJob(chart, 'job', { containers: [API], schedule: Cron.daily() });
  expect(() => cache.attachTo(job)).toThrow('from ever finishing');
  expect(() => cache.attachTo(new Deployment(chart, 'empty'))).toThrow('has no container yet');
  expect(() => cache.attachTo(chart)).toThrow('takes a workload of cdk8s-plus');
});
