import { describe, expect, test } from '@jest/globals';
import { JsonPatch, Testing } from 'cdk8s';
import { childrenOf } from '../../../constructs/child.js';
import { sha256 } from '../../../constructs/config/hash.js';
import { childNames, GlanceFoundation } from '../../../constructs/glance/index.js';
import { idOf } from '../../../crds/object.js';
import { renderPaste } from '../../../constructs/glance/paste.js';
import { merge } from '../../golden/cases.js';
import {
  GATEWAY,
  inputs,
  MANAGED,
  NETWORK_POLICY,
  option,
  render,
  SECOND_STORE,
  TLS,
} from './render.js';

const unhashed = (id) => id.replace('openstack/', '').replace(/-[\da-f]{8}$/, '-*');
const names = (children) => children.map(({ manifest }) => unhashed(idOf(manifest))).sort();
const autoscaling = { maxReplicas: 5, targetCPUUtilization: 70, targetMemoryUtilization: 80 };

describe('the tree', () => {
  const everything = { ...MANAGED, ...NETWORK_POLICY, ...GATEWAY, autoscaling };

  test('has exact names, all in the namespace', () => {
    const { children } = render(everything, { props: { operated: true } });
    expect(children.every(({ manifest }) => manifest.metadata.namespace === 'openstack')).toBe(
      true,
    );
    expect(names(children)).toEqual([
      'ConfigMap images-check',
      'ConfigMap images-config-*',
      'CronJob images-db-purge',
      'CronJob images-recheck',
      'Database images',
      'Deployment images',
      'Grant images',
      'HTTPRoute images',
      'HorizontalPodAutoscaler images',
      'Job images-db-sync',
      'NetworkPolicy images',
      'PodDisruptionBudget images',
      'Secret images-backends-*',
      'Secret images-db-account',
      'Secret images-db-connection',
      'Secret images-generated-keys',
      'Secret images-service-password-*',
      'Service images',
      'User images',
    ]);
  });

  test('declares `suspend` on each CronJob, so that one suspended by hand is resumed', () => {
    const { children } = render(everything, { props: { operated: true } });
    const cronJobs = children.filter(({ manifest }) => manifest.kind === 'CronJob');
    expect(cronJobs.map(({ manifest }) => manifest.spec.suspend)).toEqual([false, false]);
  });

  test('has a foundation that needs no backend', () => {
    const { resource, sources } = inputs(everything);
    const foundation = new GlanceFoundation(Testing.chart(), 'glance', { resource, sources });
    expect(names(childrenOf(foundation))).toEqual([
      'Database images',
      'Grant images',
      'NetworkPolicy images',
      'Secret images-db-account',
      'Secret images-db-connection',
      'User images',
    ]);
  });

  test.each([
    [true, []],
    [false, ['Job images-db-sync-*']],
  ])('orders the Deployment after what it mounts (operated: %s)', (operated, jobs) => {
    const { dependsOn } = render({}, { props: { operated } }).child('Deployment');
    expect(dependsOn.map(unhashed).sort()).toEqual([
      'ConfigMap images-config-*',
      ...jobs,
      'Secret images-backends-*',
      'Secret images-db-connection',
      'Secret images-generated-keys',
      ...(operated ? ['Secret images-service-password-*'] : []),
    ]);
  });

  test('takes the Jobs of an upgrade', () => {
    const { glance } = render({}, { props: { operated: true } });
    const [{ manifest, replaceOnChanges }] = childrenOf(glance.addMigration('db-expand'));
    expect(manifest.metadata.name).toBe('images-db-expand');
    expect(manifest.spec.template.spec.containers[0].command.join(' ')).toBe(
      'glance-manage --config-dir /etc/glance/glance-api.conf.d/ db expand',
    );
    expect(replaceOnChanges).toEqual([
      ['metadata', 'annotations', 'cobaltcore.c5c3.io/pod-spec-hash'],
    ]);
  });

  test("takes a user's patch", () => {
    const { deployment } = render().glance.api;
    deployment.addJsonPatch(JsonPatch.add('/spec/template/spec/hostUsers', false));
    expect(deployment.toJson().spec.template.spec.hostUsers).toBe(false);
  });

  test('needs no Secret value when each Secret is given by name', () => {
    const props = {
      sources: undefined,
      connection: { name: 'db', key: 'url' },
      servicePassword: { name: 'user', key: 'password' },
      backendsSecretName: 'stores',
    };
    const { find, pods } = render({}, { props });
    expect(find('Secret')).toBeUndefined();
    expect(pods.api.spec.volumes[1]).toEqual({
      name: 'backends',
      secret: { secretName: 'stores' },
    });
  });
});

describe('the pod template', () => {
  const before = render().pods.api;

  test.each([
    ['replicas', { deployment: { replicas: 7 } }],
    ['autoscaling', { autoscaling }],
    ['exposure', { ...GATEWAY, ...NETWORK_POLICY }],
    ['the purge', { dbPurge: { retentionDays: 3 } }],
    ['Job settings', { jobs: { podLabels: { a: 'b' } } }],
    [
      'empty settings',
      { deployment: { nodeSelector: {}, tolerations: [], affinity: {}, env: [] } },
    ],
  ])('does not change with %s', (_, spec) => expect(render(spec).pods.api).toEqual(before));

  test.each([
    ['db', 'password'],
    ['user', 'password'],
    ['s3', 'secret-access-key'],
  ])('changes with the %s credential, and holds none', (name, key) => {
    const { pods, files } = render(
      {},
      { secrets: { [`images-in-${name}`]: { [key]: 'hunter2' } } },
    );
    expect(pods.api).not.toEqual(before);
    expect(JSON.stringify([pods, files])).not.toContain('hunter2');
  });
});

describe('the database', () => {
  const url = (database) =>
    render({ database }, { secrets: { 'images-in-db': { username: 'issued' } } }).secret(
      'images-db',
    ).connection;
  const files = ['ca=ca.crt', 'cert=tls.crt', 'key=tls.key']
    .map((pair) => `&ssl_${pair.replace('=', '=/etc/glance/db-tls/')}`)
    .join('');

  test('Static has an account named after the Glance, and Dynamic none', () => {
    const dynamic = { ...MANAGED.database, credentialsMode: 'Dynamic', port: 3307 };
    expect(url(MANAGED.database)).toContain('//images:secret@mariadb.openstack.svc:3306/');
    expect(url(dynamic)).toContain('//issued:secret@mariadb.openstack.svc:3307/');
    expect(names(childrenOf(render({ database: dynamic }).glance.database))).toEqual([
      'Database images',
    ]);
  });

  test.each([
    [undefined, ''],
    ['disabled', ''],
    ['prefer', files],
    ['require', files],
    ['verify-ca', `${files}&ssl_check_hostname=false`],
    ['verify-full', `${files}&ssl_check_hostname=true`],
  ])('TLS mode %s', (mode, query) => {
    expect(url({ tls: merge(TLS, { mode }) }).split('?')[1]).toBe(`charset=utf8${query}`);
  });
});

describe('config', () => {
  test('extraConfig wins over the operator, which wins over plugins', () => {
    const { files, glance } = render({
      plugins: [
        { name: 'a', configSection: 'database', config: { max_retries: '1', pool_timeout: '1' } },
        { name: 'b', configSection: 'empty' },
      ],
      extraConfig: { database: { connection_recycle_time: '5' } },
    });
    const database = (key) => option(files['glance-api.conf'], 'database', key);
    expect(['max_retries', 'pool_timeout', 'connection_recycle_time'].map(database)).toEqual([
      '-1',
      '1',
      '5',
    ]);
    expect(files['glance-api.conf']).toContain('\n[empty]\n\n');
    expect(glance.overriddenKeys).toEqual(['[database] connection_recycle_time']);
  });

  test('middleware keeps its order, and cannot replace its own factory', () => {
    const filter = (name, position, config?) => ({
      name,
      position,
      config,
      filterFactory: `${name}:factory`,
    });
    const paste = render({
      imageCache: {},
      middleware: [
        filter('z', 'after', { 'paste.filter_factory': 'other' }),
        filter('y', 'before'),
        filter('x', 'after'),
      ],
    }).files['glance-api-paste.ini'];
    expect(option(paste, 'pipeline:api', 'pipeline')).toBe(
      'y cors http_proxy_to_wsgi versionnegotiation authtoken context z x cache rootapp',
    );
    expect(option(paste, 'filter:z', 'paste.filter_factory')).toBe('z:factory');
  });

  test('a stored middleware with the name of a fixed filter does not replace that', () => {
    const paste = renderPaste([{ name: 'context', filterFactory: 'a:b', position: 'after' }], []);
    expect(option(paste, 'filter:context', 'paste.filter_factory')).toContain('ContextMiddleware');
  });

  test("the library refuses an option that would show users a store's key", () => {
    const extraConfig = { DEFAULT: { show_image_direct_url: 'true' } };
    expect(() => render({ extraConfig })).toThrow(
      'read the S3 key of GlanceBackend "images-store"',
    );
  });

  test('an allow-list of hosts empties the deny-list', () => {
    const file = render({ importFiltering: { allowedHosts: ['mirror'] } }).files['glance-api.conf'];
    expect(option(file, 'import_filtering_opts', 'disallowed_hosts')).toBe('[]');
  });
});

test('scratch space can be unbounded', () => {
  const { volumes } = render({ staging: { unbounded: true } }).pods.api.spec;
  expect(volumes.slice(2, 4)).toEqual([
    { name: 'staging', emptyDir: {} },
    { name: 'tasks-work', emptyDir: {} },
  ]);
});

describe('the purge', () => {
  test('moves a time zone out of its schedule', () => {
    const { spec } = render({ dbPurge: { schedule: 'TZ=Europe/Berlin 0 3 * * *' } }).find(
      'CronJob',
    );
    expect(spec).toMatchObject({ schedule: '0 3 * * *', timeZone: 'Europe/Berlin' });
  });

  test('fits a long name into 52 characters', () => {
    const long = `${'a'.repeat(33)}-${'b'.repeat(20)}`;
    expect(childNames.purgeCronJob(long)).toBe(
      `${'a'.repeat(33)}-${sha256(long).slice(0, 8)}-db-purge`,
    );
    expect(childNames.purgeCronJob('a'.repeat(43))).toBe(`${'a'.repeat(43)}-db-purge`);
  });
});

describe('exposure', () => {
  test('the route takes annotations and a path without a slash', () => {
    const annotations = { constructor: 'kept' };
    const route = render(merge(GATEWAY, { gateway: { path: 'image', annotations } })).find(
      'HTTPRoute',
    );
    expect(route.metadata.annotations).toEqual(annotations);
    expect(route.spec.rules[0].matches[0].path.value).toBe('/image');
  });

  test("the endpoint has the cluster's domain", () => {
    expect(render({}, { props: { clusterDomain: 'corp' } }).glance.endpoint).toBe(
      'http://images.openstack.svc.corp:9292/',
    );
  });

  test('the policy lets the gateway and the operator in, and reaches waiting backends', () => {
    const extra = { to: [{ ipBlock: { cidr: '192.0.2.0/24' } }] };
    const props = {
      operatorNamespace: 'operators',
      attachedBackends: inputs({}, { backends: { second: SECOND_STORE } }).backends,
    };
    const networkPolicy = { ...NETWORK_POLICY.networkPolicy, additionalEgress: [extra] };
    const { spec } = render({ ...GATEWAY, networkPolicy }, { props }).find('NetworkPolicy');
    expect(spec.ingress[0].from.map((peer) => peer.namespaceSelector.matchLabels)).toEqual([
      { team: 'compute' },
      { 'kubernetes.io/metadata.name': 'openstack' },
      { 'kubernetes.io/metadata.name': 'operators' },
    ]);
    expect(spec.egress[3].ports.map(({ port }) => port)).toEqual([443, 3900]);
    expect(spec.egress.at(-1)).toEqual(extra);
  });
});
