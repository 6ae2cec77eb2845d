import { expect, test } from '@jest/globals';
import * as crds from '../../../crds/garage/index.js';
import { clusterRef, manifest, STORAGE } from './resources.js';

const of =
  (kind, base: object) =>
  (spec: object = {}, name = 'garage') => ({
    kind,
    object: manifest(kind, { ...base, ...spec }, name, 'store'),
  });
const cluster = of(crds.garageClusterKind, { storage: STORAGE });
const storage = (fields: object) => cluster({ storage: { ...STORAGE, ...fields } });
const data = (fields: object) => storage({ data: { size: '10Gi', ...fields } });
const node = of(crds.garageNodeKind, { clusterRef, zone: 'a', capacity: '1Gi', storage: STORAGE });
const bucket = of(crds.garageBucketKind, { clusterRef });
const rule = (fields: object) => bucket({ lifecycle: { rules: [{ id: 'a', ...fields }] } });
const key = of(crds.garageKeyKind, { clusterRef });
const token = of(crds.garageAdminTokenKind, { clusterRef });
const grant = of(crds.garageReferenceGrantKind, {});
const older = ({ kind, object }, version: string) => ({
  kind,
  object: { ...object, apiVersion: `${crds.GROUP}/${version}` },
});

const SOURCE = { apiGroup: 'backup.example.com', kind: 'Restore', name: 'r' };
const SECRET = { name: 's', key: 'k' };

function admit({ kind, object }, previous?) {
  return kind.admit(object, {
    operation: previous ? 'update' : 'create',
    previous: previous?.object,
  });
}

test.each([
  ['spec', cluster({ storage: undefined })],
  ['spec', cluster({ connectTo: { clusterRef } })],
  ['spec', cluster({ s3Api: { bindPort: 3903 } })],
  ['metadata.name', cluster({}, 'a'.repeat(42))],
  ['spec.connectTo', cluster({ storage: undefined, connectTo: { adminApiEndpoint: 'http://a' } })],
  [
    'spec.connectTo.clusterRef.namespace',
    cluster({ storage: undefined, connectTo: { clusterRef: { name: 'a', namespace: 'b' } } }),
  ],
  ['spec.admin.bindAddress', cluster({ admin: { bindAddress: '127.0.0.1:3903' } })],
  ['spec.security.tls', cluster({ security: { tls: { enabled: true } } })],
  ['spec.network.rpcTimeout', cluster({ network: { rpcTimeout: '10' } })],
  [
    'spec.network.service.loadBalancerIP',
    cluster({ network: { service: { loadBalancerIP: '192.0.2.1' } } }),
  ],
  [
    'spec.replication.zoneRedundancyMinZones',
    cluster({ replication: { zoneRedundancyMode: 'AtLeast', zoneRedundancyMinZones: 4 } }),
  ],
  ['spec.layoutManagement.minNodesHealthy', cluster({ layoutManagement: { minNodesHealthy: 4 } })],
  ['spec.storage.metadata', storage({ metadata: undefined })],
  ['spec.storage.data', storage({ data: {} })],
  [
    'spec.storage.metadataAutoSnapshotInterval',
    storage({ metadataAutoSnapshotInterval: '9m 59s' }),
  ],
  ['spec.storage.env[0].name', storage({ env: [{ name: 'GARAGE_RPC_SECRET_FILE' }] })],
  ['spec.storage.envFrom[0].prefix', storage({ envFrom: [{ secretRef: { name: 'a' } }] })],
  ['spec.storage.extraContainers[0].name', storage({ extraContainers: [{ name: 'garage' }] })],
  [
    'spec.storage.initContainers[0].volumeMounts[0].name',
    storage({
      initContainers: [{ name: 'a', volumeMounts: [{ name: 'metadata', mountPath: '/m' }] }],
    }),
  ],
  ['spec.storage.extraVolumes[0].name', storage({ extraVolumes: [{ name: 'data-1' }] })],
  ['spec.storage.data.storageClassName', data({ type: 'EmptyDir', storageClassName: 'a' })],
  ['spec.storage.data.volumeClaimTemplateSpec', data({ volumeClaimTemplateSpec: {} })],
  ['spec.storage.data.dataSourceRef', data({ dataSourceRef: SOURCE, selector: {} })],
  [
    'spec.storage.data.dataSourceRef',
    data({ dataSourceRef: { ...SOURCE, kind: 'VolumeSnapshot' } }),
  ],
  ['spec.storage.data.paths[0].capacity', data({ paths: [{ path: '/a' }] })],
  ['spec.capacity', node({ capacity: undefined })],
  ['spec.storage', node({ gateway: true, capacity: undefined })],
  ['spec.nodeId', node({ external: { address: 'a' }, storage: undefined })],
  ['spec.clusterRef.namespace', node({ clusterRef: { name: 'a', namespace: 'b' } })],
  ['metadata.name', bucket({}, 'ab')],
  ['spec.globalAlias', bucket({ globalAlias: '192.0.2.1' })],
  ['spec.keyPermissions[0]', bucket({ keyPermissions: [{ keyRef: { name: 'a' } }] })],
  ['spec.websiteExposure', bucket({ websiteExposure: { ingress: {} } })],
  ['spec.lifecycle.rules[0]', rule({})],
  ['spec.lifecycle.rules[0].expirationDate', rule({ expirationDate: '2030-01-01T00:00:00+01:00' })],
  ['spec.expiresAt', key({ expiresAt: '2030-01-01T00:00:00Z', neverExpires: true })],
  ['spec.bucketPermissions[0]', key({ bucketPermissions: [{ read: true }] })],
  [
    'spec.bucketPermissions[1]',
    key({
      bucketPermissions: [
        { globalAlias: 'abc', read: true },
        { globalAlias: 'abc', write: true },
      ],
    }),
  ],
  ['spec.importKey', key({ importKey: { accessKeyId: 'GK12345678' } })],
  [
    'spec.importKey.secretRef.namespace',
    key({ importKey: { secretRef: { name: 'a', namespace: 'b' } } }),
  ],
  ['spec.secretTemplate.name', key({ importKey: { secretRef: { name: 'garage' } } })],
  [
    'spec.secretTemplate.additionalData[region]',
    key({ secretTemplate: { additionalData: { region: 'x' } } }),
  ],
  [
    'spec.secretTemplate.annotations[glance-operator/importable]',
    key({ secretTemplate: { annotations: { 'glance-operator/importable': 'true' } } }),
  ],
  [
    'spec.secretTemplate.annotations[glance-operator/admin-endpoints]',
    token({ secretTemplate: { annotations: { 'glance-operator/admin-endpoints': 'http://a' } } }),
  ],
  ['spec.expiresAt', token({ expiresAt: '2030-01-01T00:00:00Z' })],
  ['spec.from[0]', grant({ from: [{ kind: 'GarageKey' }] })],
  [
    'spec.from[0].namespaceSelector.matchExpressions[0].operator',
    grant({
      from: [
        {
          kind: 'GarageKey',
          namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'NotIn' }] },
        },
      ],
    }),
  ],
  ['spec.storage.replicas', older(storage({ replicas: 3 }), 'v1beta1')],
])('%s is refused (case %#)', (field, given) => {
  expect(admit(given).violations.map((each) => each.field)).toEqual([field]);
});

test.each([
  ['spec.storage.data.size', data({}), data({ size: '9Gi' })],
  ['spec.storage.data.storageClassName', data({}), data({ storageClassName: 'b' })],
  ['spec.storage.data.type', data({}), data({ type: 'EmptyDir' })],
  ['spec.storage.data.dataSourceRef', data({}), data({ dataSourceRef: SOURCE })],
  [
    'spec.storage.data.volumeAttributesClassName',
    data({ volumeAttributesClassName: 'a' }),
    data({}),
  ],
  ['spec.storage.data.paths', data({}), data({ paths: [{ path: '/a', capacity: '1Gi' }] })],
  ['spec.layoutPolicy', cluster({ layoutPolicy: 'Manual' }), cluster()],
  ['spec.database.engine', cluster(), cluster({ database: { engine: 'sqlite' } })],
  ['spec.network.rpcSecretRef', cluster(), cluster({ network: { rpcSecretRef: SECRET } })],
  ['spec.storage', cluster(), cluster({ storage: undefined, connectTo: { clusterRef } })],
  [
    'spec.storage.data.existingClaim',
    node(),
    node({ storage: { ...STORAGE, data: { size: '10Gi', existingClaim: 'a' } } }),
  ],
  ['spec.clusterRef', bucket(), bucket({ clusterRef: { name: 'other' } })],
  ['spec.bucketId', bucket({ bucketId: 'a'.repeat(64) }), bucket({ bucketId: 'b'.repeat(64) })],
  ['spec.importKey', key(), key({ importKey: { secretRef: { name: 'a' } } })],
  ['spec.secretTemplate.tokenKey', token(), token({ secretTemplate: { tokenKey: 'a' } })],
])('that change of %s is refused', (field, before, after) => {
  expect([admit(before).violations, admit(after).violations]).toEqual([[], []]);
  expect(admit(after, before).violations.map((each) => each.field)).toEqual([field]);
});

test.each([
  ['growth', data({}), data({ size: '11Gi' })],
  ['the same size in other units', data({}), data({ size: '10240Mi' })],
  [
    'another attributes class',
    data({ volumeAttributesClassName: 'a' }),
    data({ volumeAttributesClassName: 'b' }),
  ],
  ['another class at zero replicas', storage({ replicas: 0 }), data({ storageClassName: 'b' })],
  ['dropping a bucketId', bucket({ bucketId: 'a'.repeat(64) }), bucket()],
])('%s is admitted', (_name, before, after) => {
  expect(admit(after, before).violations).toEqual([]);
});

test('a new factor is admitted with a warning that names the migration', () => {
  const { violations, warnings } = admit(cluster({ replication: { factor: 2 } }), cluster());
  expect(violations).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining('purge-cluster-layout=factor=2')]);
});
