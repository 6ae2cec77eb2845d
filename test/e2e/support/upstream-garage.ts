/**
 * A stand-in for the upstream operator. It makes the objects that rajsinghtech/garage-operator leaves
 * for a running cluster, with that operator's names, labels, selectors, owner references, finalizers
 * and field manager, and then sets up Garage as that operator would.
 */
import { randomBytes } from 'node:crypto';
import { expect } from '@jest/globals';
import { stringify } from 'smol-toml';
import { generatedCredentials } from '../../../constructs/garage/secrets.js';
import { ALLOCATOR_VARIABLES } from '../../../constructs/garage/workload.js';
import { BUCKET, CLUSTER, GROUP, KEY, NODE, TOKEN } from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import { AdminApi } from '../../../operator/controllers/garage/admin/api.js';
import { NODE_NAME } from '../../../tools/node/addresses.js';
import { clusterRef, manifest } from '../../crds/garage/resources.js';
import type { NamespaceClient } from '../../support/cluster.js';
import { GARAGE_IMAGE } from './garage.js';
import { POOL_NODE, RESOURCES } from './garage-pool.js';
import { soon } from './namespace.js';

export const ADMIN_TOKEN = randomBytes(32).toString('hex');

const RPC_SECRET = randomBytes(32).toString('hex');
const CONFIG = 'garage-config-0123456789ab';
const CREDENTIALS = 'garage-credentials-0123456789abcdef';
const PORTS = { s3: 3900, rpc: 3901, web: 3902, admin: 3903 };
const VOLUME = { size: '1Gi' };
const MEMBERS = ['garage-storage-0', 'garage-storage-1', 'garage-gateway-0', POOL_NODE];

const env = Object.entries(ALLOCATOR_VARIABLES).map(([name, value]) => ({ name, value }));
const prefixed = (prefix: string, entries: object) =>
  Object.fromEntries(Object.entries(entries).map(([key, value]) => [`${prefix}/${key}`, value]));
const own = (entries: object) => prefixed(GROUP, entries);
const app = (entries: object) => prefixed('app.kubernetes.io', entries);
const tierOf = (name: string) => (name.includes('gateway') ? 'gateway' : 'storage');
const labelsOf = (component: string, more = {}) => ({
  ...app({ name: 'garage', instance: 'garage', 'managed-by': 'garage-operator', component }),
  ...own({ cluster: 'garage', ...more }),
});

/** The GarageCluster as its user has it in a file: two nodes on claims, a gateway and a pool. */
export function userManifestOf(pool) {
  const fields = { resources: RESOURCES, env };
  return manifest(CLUSTER, {
    image: GARAGE_IMAGE,
    admin: { adminTokenSecretRef: { name: 'token', key: 'admin-token' } },
    gateway: { replicas: 1, ...fields },
    storage: {
      replicas: 2,
      metadata: VOLUME,
      data: VOLUME,
      metadataAutoSnapshotInterval: '6h',
      pvcRetentionPolicy: { whenDeleted: 'Delete' },
      nodeLocalPools: [pool],
      ...fields,
    },
  });
}

function podTemplateOf(labels: object, disks: object[] = [], mounts: object[] = []) {
  const secrets = [
    ['GARAGE_RPC_SECRET', 'rpc-secret', 'garage-rpc-secret', '/secrets/rpc'],
    ['GARAGE_ADMIN_TOKEN', 'admin-token', CREDENTIALS, '/secrets/admin'],
  ];
  const container = {
    name: 'garage',
    image: GARAGE_IMAGE,
    command: ['/garage', 'server'],
    resources: RESOURCES,
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    env: [
      ...env,
      ...secrets.map(([name, key, secret]) => ({
        name,
        valueFrom: { secretKeyRef: { name: secret, key } },
      })),
      { name: 'GARAGE_CONFIG_FILE', value: '/etc/garage/garage.toml' },
    ],
    volumeMounts: [
      { name: 'config', mountPath: '/etc/garage' },
      ...['metadata', 'data'].map((name) => ({ name, mountPath: `/data/${name}` })),
      ...secrets.map(([, name, , mountPath]) => ({ name, mountPath })),
      ...mounts,
    ],
  };
  const volumes = [
    { name: 'config', configMap: { name: CONFIG } },
    ...secrets.map(([, name, secretName]) => ({
      name,
      secret: { secretName, defaultMode: 0o600 },
    })),
    ...disks,
  ];
  return {
    metadata: {
      labels,
      annotations: own({ 'pod-spec-hash': 'a', 'config-hash': 'b', 'gateway-data-marker': '' }),
    },
    spec: { containers: [container], volumes },
  };
}

/** A gateway's data folder is an `emptyDir`, with an empty marker file from an annotation. */
function gatewayTemplateOf(labels: object) {
  const [name, path] = ['gateway-data-marker', 'garage-marker'];
  const fieldRef = { fieldPath: `metadata.annotations['${GROUP}/${name}']` };
  return podTemplateOf(
    labels,
    [
      { name: 'data', emptyDir: {} },
      { name, downwardAPI: { items: [{ path, fieldRef }] } },
    ],
    [{ name, mountPath: `/data/data/${path}`, subPath: path, readOnly: true }],
  );
}

class Upstream {
  constructor(readonly kube: NamespaceClient) {}

  create({ apiVersion, kind }, metadata: object, fields: object, owner?) {
    const ownerReferences = owner && [
      {
        apiVersion: owner.apiVersion,
        kind: owner.kind,
        name: owner.metadata.name,
        uid: owner.metadata.uid,
        controller: true,
        blockOwnerDeletion: true,
      },
    ];
    const finalizers = apiVersion.startsWith(GROUP)
      ? [`${kind.toLowerCase()}.${GROUP}/finalizer`]
      : [];
    const object = {
      apiVersion,
      kind,
      metadata: { ownerReferences, finalizers, ...metadata },
      ...fields,
    };
    return this.kube.create(object, { fieldManager: 'manager' });
  }

  secret(name: string, stringData: object, owner, immutable = true) {
    return this.create(kinds.Secret, { name }, { immutable, stringData }, owner);
  }

  async sharedObjects(cluster) {
    const token = await this.create(TOKEN, { name: 'token' }, { spec: { clusterRef } });
    await this.secret('token', { 'admin-token': ADMIN_TOKEN }, token);
    await this.secret('garage-rpc-secret', { 'rpc-secret': RPC_SECRET }, cluster);
    await this.secret(CREDENTIALS, { 'admin-token': ADMIN_TOKEN }, cluster);
    const listener = (port: number) => `[::]:${port}`;
    const config = stringify({
      metadata_dir: '/data/metadata',
      data_dir: '/data/data',
      db_engine: 'lmdb',
      replication_factor: 3,
      rpc_bind_addr: listener(PORTS.rpc),
      s3_api: { api_bind_addr: listener(PORTS.s3), s3_region: 'garage' },
      admin: { api_bind_addr: listener(PORTS.admin) },
    });
    await this.create(
      kinds.ConfigMap,
      { name: CONFIG },
      { immutable: true, data: { 'garage.toml': config } },
      cluster,
    );
    const apis = ['s3', 'admin', 'web'];
    for (const [name, ports, spec] of [
      ['garage', apis, { selector: own({ cluster: 'garage', tier: 'storage' }) }],
      [
        'garage-gateway',
        apis,
        {
          selector: { ...app({ name: 'garage', instance: 'garage' }), ...own({ tier: 'gateway' }) },
        },
      ],
      ['garage-headless', ['rpc'], { selector: own({ cluster: 'garage' }), clusterIP: 'None' }],
    ]) {
      const numbered = ports.map((each) => ({
        name: each,
        port: PORTS[each],
        targetPort: PORTS[each],
      }));
      await this.create(
        kinds.Service,
        { name, labels: labelsOf('storage') },
        { spec: { ...spec, ports: numbered } },
        cluster,
      );
    }
  }

  async autoNode(cluster, name: string) {
    const tier = tierOf(name);
    const isGateway = tier === 'gateway';
    const role = isGateway
      ? { gateway: true, storage: { metadata: VOLUME } }
      : { capacity: '1Gi', env, storage: { metadata: VOLUME, data: VOLUME } };
    const tags = [`cluster:garage/${this.kube.namespace}`, `tier:${tier}`, `${name}-0`];
    const nodeLabels = {
      ...own({ cluster: 'garage', tier, 'auto-node-slot': name }),
      ...app({ 'managed-by': 'operator' }),
    };
    const node = await this.create(
      NODE,
      { name, labels: nodeLabels },
      { spec: { clusterRef, zone: 'default', tags, ...role } },
      cluster,
    );

    const labels = labelsOf('node', { tier, node: name });
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const disks = Object.keys(role.storage);
    for (const disk of disks) {
      const finalizers = [`garagenode.${GROUP}/pvc-reservation`];
      await this.create(
        kinds.PersistentVolumeClaim,
        { name: `${disk}-${name}-0`, labels, finalizers },
        { spec },
      );
    }
    const workload = {
      replicas: 1,
      serviceName: 'garage-headless',
      selector: {
        matchLabels: { ...app({ 'managed-by': 'garage-operator' }), ...own({ node: name }) },
      },
      podManagementPolicy: 'Parallel',
      updateStrategy: { type: 'OnDelete' },
      persistentVolumeClaimRetentionPolicy: { whenDeleted: isGateway ? 'Retain' : 'Delete' },
      template: isGateway ? gatewayTemplateOf(labels) : podTemplateOf(labels),
      volumeClaimTemplates: disks.map((disk) => ({ metadata: { name: disk, labels }, spec })),
    };
    await this.create(kinds.StatefulSet, { name, labels }, { spec: workload }, node);
  }

  async pool(cluster, pool) {
    const labels = labelsOf('storage', { tier: 'storage', 'node-local-pool': pool.name });
    const disks = ['metadata', 'data'].map((name) => ({
      name,
      hostPath: { path: pool[name].hostPath },
    }));
    const workload = {
      selector: { matchLabels: labels },
      updateStrategy: { type: 'OnDelete' },
      template: podTemplateOf(labels, disks),
    };
    await this.create(
      kinds.DaemonSet,
      { name: `garage-storage-${pool.name}`, labels },
      { spec: workload },
      cluster,
    );
    const spec = {
      clusterRef,
      backing: 'NodeLocalPool',
      kubernetesNodeName: NODE_NAME,
      nodeLocalPoolName: pool.name,
      zone: 'default',
      capacity: pool.capacity,
      // That operator writes the address of the present pod here.
      network: { rpcPublicAddr: '127.0.0.1:3901' },
    };
    await this.create(
      NODE,
      { name: POOL_NODE, annotations: own({ 'kubernetes-node': NODE_NAME }) },
      { spec },
      cluster,
    );
  }

  /** Connects the nodes and gives them roles. Returns their ids by GarageNode, and one admin API. */
  async layout(cluster) {
    const nodes = await soon(async () => {
      const pods = await this.kube.list(kinds.Pod);
      expect(pods.filter(({ status }) => status.podIP)).toHaveLength(MEMBERS.length);
      return Promise.all(
        pods.map(async ({ metadata, status }) => {
          const api = new AdminApi(`http://${status.podIP}:${PORTS.admin}`, ADMIN_TOKEN);
          const { nodeId: id } = await api.on('self', 'GetNodeInfo');
          return {
            name: metadata.labels[`${GROUP}/node`] ?? POOL_NODE,
            id,
            api,
            address: status.podIP,
          };
        }),
      );
    });
    for (const { api } of nodes)
      await api.post(
        'ConnectClusterNodes',
        nodes.map(({ id, address }) => `${id}@${address}:${PORTS.rpc}`),
      );
    const [{ api }] = nodes;
    const roles = nodes.map(({ name, id }) => ({
      id,
      zone: 'default',
      capacity: tierOf(name) === 'gateway' ? null : 2 ** 30,
      tags: [
        `cluster:garage/${this.kube.namespace}`,
        `cluster-uid:${cluster.metadata.uid}`,
        `tier:${tierOf(name)}`,
        ...(name === POOL_NODE
          ? ['node-local-pool:local', `kubernetes-node:${NODE_NAME}`]
          : [`${name}-0`]),
      ],
    }));
    await api.post('UpdateClusterLayout', { roles });
    await api.post('ApplyClusterLayout', { version: 1 });
    return { api, ids: Object.fromEntries(nodes.map(({ name, id }) => [name, id])) };
  }

  async bucketAndKey(api: AdminApi) {
    const { id: bucketId } = await soon(() => api.post('CreateBucket', { globalAlias: 'garage' }));
    await this.create(BUCKET, { name: 'garage' }, { spec: { clusterRef } });
    await this.kube.patch(BUCKET, 'garage/status', {
      status: { bucketId, managedGlobalAlias: 'garage' },
    });

    const permissions = { read: true, write: true };
    const bucketPermissions = [{ bucketRef: { name: 'garage' }, ...permissions }];
    const key = await this.create(
      KEY,
      { name: 'writer' },
      { spec: { clusterRef, bucketPermissions } },
    );
    const { accessKeyId, secretAccessKey } = generatedCredentials(RPC_SECRET, key);
    await api.post('ImportKey', { accessKeyId, secretAccessKey, name: 'writer' });
    await api.post('AllowBucketKey', { bucketId, accessKeyId, permissions });
    await this.kube.patch(KEY, 'writer/status', {
      status: { keyId: accessKeyId, managedBucketGrants: [bucketId] },
    });
    await this.secret(
      'writer',
      { 'access-key-id': accessKeyId, 'secret-access-key': secretAccessKey },
      key,
      false,
    );
    return { bucketId, accessKeyId };
  }
}

export async function installAsUpstream(kube: NamespaceClient, pool) {
  const upstream = new Upstream(kube);
  const annotations = own({ 'rpc-identity-sha256': 'c', 'static-credentials-secret': CREDENTIALS });
  const cluster = await upstream.create(
    CLUSTER,
    { name: 'garage', annotations },
    { spec: userManifestOf(pool).spec },
  );
  await upstream.sharedObjects(cluster);
  for (const name of MEMBERS.slice(0, -1)) await upstream.autoNode(cluster, name);
  await upstream.pool(cluster, pool);
  const { api, ids } = await upstream.layout(cluster);
  const made = await upstream.bucketAndKey(api);
  const name = `garage-operator:${kube.namespace}/garage:${cluster.metadata.uid}`;
  for (const each of [name, "a user's token"])
    await api.post('CreateAdminToken', { name: each, neverExpires: true, scope: ['*'] });
  return { ids, ...made };
}
