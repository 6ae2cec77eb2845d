import { describe, expect, test } from '@jest/globals';
import { parse } from 'smol-toml';
import { childrenOf } from '../../../constructs/child.js';
import { garageToml } from '../../../constructs/garage/config.js';
import { poolNodeOf } from '../../../constructs/garage/pool-nodes.js';
import { GarageWorkload } from '../../../constructs/garage/workload.js';
import { formatSelector, garageClusterKind, garageNodeKind } from '../../../crds/garage/index.js';
import { newScope } from '../../../operator/controllers/garage/common.js';
import { cluster, manifest, pool } from '../../crds/garage/resources.js';

const DISKS = {
  data: undefined,
  dataPaths: [
    { path: '/data/data', hostPath: '/srv/fast/data', readOnly: true },
    { path: '/data/new', hostPath: '/mnt/new', capacity: '1Ki' },
  ],
};

function render(fields = {}, host = 'worker-a') {
  const storage = { nodeSelector: { disks: 'none' }, nodeLocalPools: [pool('fast', fields)] };
  const resource = cluster({ storage });
  const node = poolNodeOf(resource, resource.spec.storage.nodeLocalPools[0], host);
  const props = { cluster: resource, node, credentialsSecretName: 'credentials' };
  const [{ manifest: workload }] = childrenOf(new GarageWorkload(newScope(), 'Workload', props));
  return { node, ...workload.spec, config: parse(garageToml(resource, node)) };
}

describe("a pool's pod", () => {
  test('mounts the folders and their markers, and has no claim', () => {
    const { template, volumeClaimTemplates } = render({
      data: { hostPath: '/mnt/data', hostPathType: 'DirectoryOrCreate' },
    });
    expect(volumeClaimTemplates).toEqual([]);
    expect(template.spec.volumes.flatMap(({ hostPath }) => hostPath ?? [])).toEqual([
      { path: '/srv/fast/metadata', type: 'Directory' },
      { path: '/mnt/data', type: 'DirectoryOrCreate' },
      { path: '/srv/fast/metadata/.garage-volume-id', type: 'File' },
    ]);
    expect(template.spec.containers[0].volumeMounts.map(({ name }) => name)).toEqual(
      template.spec.volumes.map(({ name }) => name),
    );
  });

  test("is bound to its Node under each of the user's terms, and ignores the tier's placement", () => {
    const term = (key: string) => ({ matchExpressions: [{ key, operator: 'Exists' }] });
    const required = (nodeSelectorTerms) => ({
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    });
    const matchFields = [{ key: 'metadata.name', operator: 'In', values: ['worker-a'] }];
    const { spec } = render({ podTemplate: { affinity: required(['a', 'b'].map(term)) } }).template;
    expect(spec.affinity).toEqual(
      required(['a', 'b'].map((key) => ({ ...term(key), matchFields }))),
    );
    expect(spec.nodeSelector).toBeUndefined();
    expect(render().template.spec.affinity).toEqual(required([{ matchFields }]));
  });

  test('has its own address and disks in its config', () => {
    const network = { rpcPublicAddrTemplate: '{nodeName}.example.com:3901' };
    expect(render({ ...DISKS, network }).config).toMatchObject({
      rpc_public_addr: 'worker-a.example.com:3901',
      data_dir: [
        { path: '/data/data', read_only: true },
        { path: '/data/new', capacity: '1024' },
      ],
    });
  });

  test.each(['worker-a', 'ip-10-0-0-1.internal', `${'long.'.repeat(40)}a`])(
    'has a valid name and labels on %s',
    (host) => {
      const { node, template } = render({}, host);
      expect(garageNodeKind.admit(node, { operation: 'create' }).violations).toEqual([]);
      expect(template.metadata.labels['garage.rajsingh.info/kubernetes-node']).toMatch(/^.{1,63}$/);
      expect(render({}, `${host}b`).node.metadata.name).not.toBe(node.metadata.name);
    },
  );
});

describe('admission of a pool', () => {
  function violationsOf(fields: object, before?: object) {
    const withPool = (each: object) =>
      manifest(garageClusterKind, {
        storage: { replicas: 0, nodeLocalPools: [pool('fast', each)] },
      });
    const previous =
      before && garageClusterKind.admit(withPool(before), { operation: 'create' }).resource;
    const request = { operation: before ? 'update' : 'create', previous };
    const { violations } = garageClusterKind.admit(withPool(fields), request);
    return violations.map(({ field, message }) => `${field}: ${message}`).join('\n');
  }

  test.each([
    [{ selector: {} }, /selector: must not be empty/],
    [{ selector: { matchLabels: { a: 'b,c=d' } } }, /selector: "b,c=d" cannot be part of a label/],
    [{ selector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }, /operator: must be In/],
    [{ data: { hostPath: '/' } }, /data.hostPath: must be an absolute path/],
    [{ data: { hostPath: '/srv/../etc' } }, /data.hostPath: must be an absolute path/],
    [{ data: { hostPath: '/srv/fast' } }, /data.hostPath: overlaps \/srv\/fast\/metadata/],
    [{ data: undefined }, /exactly one of data or dataPaths/],
    [{ ...DISKS, dataPaths: DISKS.dataPaths.slice(0, 1) }, /needs a disk that is not readOnly/],
    [
      { ...DISKS, dataPaths: [{ ...DISKS.dataPaths[1], path: '/etc' }] },
      /path: overlaps \/etc\/garage/,
    ],
    [{ network: { rpcPublicAddrTemplate: '{ordinal}:1' } }, /must be a host and a port/],
    [{ metadata: { hostPath: '/mnt/other' } }, /metadata.hostPath: must keep \/srv\/fast/, {}],
    [{ data: { ...pool().data, hostPathType: 'DirectoryOrCreate' } }, /must stay Directory/, {}],
    [{}, /dataPaths: must keep \/mnt\/new/, DISKS],
  ])('refuses %j', (fields, message, ...[before]) => {
    expect(violationsOf(fields, before)).toMatch(message);
  });

  test('lets a disk be added, and the first one become read-only', () => {
    expect(violationsOf(DISKS, {})).toBe('');
  });
});

test('a selector is written as a list request takes it', () => {
  const matchExpressions = [
    { key: 'b', operator: 'NotIn', values: ['x', 'y'] },
    { key: 'c', operator: 'Exists' },
    { key: 'd', operator: 'DoesNotExist' },
  ];
  expect(formatSelector({ matchLabels: { a: '1' }, matchExpressions })).toBe(
    'a=1,b notin (x,y),c,!d',
  );
});
