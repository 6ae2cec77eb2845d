import { spawnSync } from 'node:child_process';
import { describe, expect, test } from '@jest/globals';
import { parseAllDocuments, stringify } from 'yaml';
import { BUCKET, CLUSTER, KEY } from '../../../crds/garage/index.js';
import { inCheckout } from '../../../tools/checkout.js';
import { manifestsIn } from '../../../tools/cluster/manifests.js';
import { secretOf } from '../../../tools/harness/glance.js';
import { manifest, STORAGE } from '../../crds/garage/resources.js';
import { GOLDEN_NAMES, goldenCase, manifestsOf, merge, recordOf } from '../../golden/cases.js';

function synth(objects, ...flags) {
  const input = objects.map((object) => stringify(object, { version: '1.1' })).join('---\n');
  const args = [inCheckout('dist/operator/cli/main.js'), 'synth', '-', ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { input, encoding: 'utf8' });
  const children = parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
  return { status, stdout, children, problems: stderr.split('\n').filter(Boolean) };
}

const all = ({ glance, backends, secrets }) => [glance, ...backends, ...secrets];

test('the golden files come out equal, from one bundle', () => {
  const cases = GOLDEN_NAMES.map(goldenCase);
  const { status, children } = synth(cases.flatMap(all), '--show-secrets');
  expect(status).toBe(0);
  for (const { glance, expected } of cases) {
    const { endpoint, ...rendered } = expected;
    expect(recordOf(glance.metadata.name, children)).toEqual(rendered);
  }
});

test('Secrets are masked, and objects without a namespace get the given one', () => {
  const withoutNamespace = all(manifestsOf('g')).map((o) =>
    merge(o, { metadata: { namespace: undefined } }),
  );
  const { children, problems } = synth(withoutNamespace, '--namespace', 'images');
  expect(problems).toEqual([]);
  expect(children.filter(({ kind }) => kind === 'Secret').map(({ data }) => data)).toEqual([
    { connection: '***' },
    { 'backends.conf': '***' },
    { 'hash-key': '***', 'token-cache-key': '***' },
    { password: '***' },
  ]);
  expect(new Set(children.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['images']));
  expect(children.find(({ kind }) => kind === 'Job').metadata.name).toBe('g-db-sync');
});

test('it warns of an image that the operator would wait on, and of no unused Secret', () => {
  const encrypted = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'x' },
    data: { a: 'ENC[' },
  };
  const { status, problems } = synth([
    ...all(manifestsOf('g', { image: { tag: '2026.1' } })),
    encrypted,
  ]);
  expect(status).toBe(0);
  expect(problems).toEqual([expect.stringMatching(/warning: Glance\/g: spec.image.tag: .*2026.1/)]);
});

test.each(['east', 'west'])('the site %s of the two-site example is rendered', (site) => {
  const shared = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'garage-sites', namespace: 'openstack' },
    stringData: { 'rpc-secret': '5a'.repeat(32), 'admin-token': 'token' },
  };
  const example = manifestsIn(inCheckout(`examples/garage-sites/${site}`));
  const { status, problems, children } = synth([...example, shared]);
  expect([status, problems]).toEqual([0, []]);
  expect(children.find(({ metadata }) => metadata.name === 'garage-rpc').spec.ports).toHaveLength(
    3,
  );
});

describe("a Glance that reads a GarageKey's Secret", () => {
  const example = manifestsIn(inCheckout('examples/garage'));
  const secret = (name, stringData) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    stringData,
    metadata: { name, namespace: 'openstack' },
  });

  test.each([
    ['holds a placeholder while the key is random', [], /= placeholder-for-a-generated-key/, true],
    [
      'gets the key that follows from the RPC secret',
      [secret('garage-rpc-secret', { 'rpc-secret': '5a'.repeat(32) })],
      /= GK[0-9a-f]{24}/,
      false,
    ],
    [
      "prefers the files' copy",
      [secret('glance-s3', { 'access-key-id': 'mine', 'secret-access-key': 'too' })],
      /= mine/,
      true,
    ],
  ])('%s', (_name, extra, key, isRandom) => {
    const { status, children, problems } = synth([...example, ...extra], '--show-secrets');
    expect(status).toBe(0);
    const { data } = children.find((child) => child.data?.['backends.conf']);
    expect(atob(data['backends.conf'])).toMatch(key);
    expect(children.some(({ metadata }) => metadata.name === 'glance-s3')).toBe(!isRandom);
    expect(problems.some((line) => line.includes('holds placeholders'))).toBe(isRandom);
  });
});

describe('a GarageKey whose cluster is in another namespace', () => {
  const clusterRef = { name: 'garage', namespace: 'store' };
  const bucketRef = { name: 'shared', namespace: 'store' };
  const key = manifest(
    KEY,
    {
      clusterRef,
      bucketPermissions: [{ bucketRef, read: true }],
      secretTemplate: { includeBucketName: true },
    },
    'key',
    'tenant',
  );

  test("gets the Secret that follows from that namespace's resources", () => {
    const rpcSecret = secretOf('garage-rpc-secret', { 'rpc-secret': '5a'.repeat(32) });
    const files = [
      key,
      manifest(CLUSTER, { storage: STORAGE, s3Api: { region: 'north' } }, 'garage', 'store'),
      manifest(BUCKET, { clusterRef, globalAlias: 'datasets' }, 'shared', 'store'),
      merge(rpcSecret, { metadata: { namespace: 'store' } }),
    ];
    const { status, children, stdout } = synth(files, '--show-secrets');
    const { data } = children.find(({ metadata }) => metadata.namespace === 'tenant');
    expect([status, ...[data.host, data.region, data.bucket].map(atob)]).toEqual([
      0,
      'garage.store.svc.cluster.local:3900',
      'north',
      'datasets',
    ]);
    expect(stdout).toContain('0.0.0.0:3900');
  });

  test('passes with a warning if the files lack that cluster', () => {
    const { status, problems } = synth([key]);
    expect(status).toBe(0);
    expect(problems).toContainEqual(expect.stringMatching(/warning: .*store.garage is not in the/));
  });
});

describe('bad input prints nothing but its causes', () => {
  const { glance, backends, secrets } = manifestsOf('g');
  const [db, user, s3] = secrets;

  test.each([
    [
      'absent and unrepresentable values',
      [
        glance,
        ...backends,
        merge(db, { metadata: { namespace: 'elsewhere' } }),
        merge(user, { stringData: { password: undefined } }),
        merge(s3, { stringData: { 'secret-access-key': 'hunter2\n' } }),
      ],
      [
        /:1: Glance\/g: Secret "g-in-db" not found.*add it to the files, in the namespace "openstack"$/,
        /:\d\d: Glance\/g: Secret "g-in-user" has no key "password"$/,
        /:\d\d: Glance\/g: Secret "g-in-s3" key "secret-access-key" has a line break/,
      ],
    ],
    [
      'Secrets that the API server would refuse',
      [
        glance,
        ...backends,
        merge(db, { stringData: { password: 12345 } }),
        merge(user, { stringData: undefined, data: { password: 'hunter2!' } }),
        s3,
      ],
      [
        /Secret\/g-in-db: stringData.password: must be text; put it in quotes$/,
        /Secret\/g-in-user: data.password: must be base64/,
      ],
    ],
    ['no backend', [glance, ...secrets], [/needs exactly one GlanceBackend with isDefault: true/]],
    ['an invalid spec', [merge(glance, { spec: { regoin: 'a' } })], [/spec.regoin: .*region/]],
    ['no Glance', backends, [/the files hold no Glance/]],
  ])('%s', (_, objects, causes) => {
    const { status, stdout, problems } = synth(objects);
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(problems).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    expect(problems.join()).not.toMatch(/hunter2|12345/);
  });
});
