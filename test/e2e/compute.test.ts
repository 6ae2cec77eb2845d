import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { keystoneKinds, neutronKinds, novaKinds } from '../../crds/services/index.js';
import { NODE_ADDRESS, NODE_NAME } from '../../tools/node/addresses.js';
import { secret } from '../../tools/node/manifests.js';
import {
  createApplicationCredential,
  createServiceUser,
  KEYSTONE,
  registerImageService,
  registerService,
  useKeystone,
} from '../../tools/node/neighbours/keystone.js';
import { sql } from '../../tools/node/neighbours/mariadb.js';
import { type RabbitMq, startRabbitMq } from '../../tools/node/neighbours/rabbitmq.js';
import { OpenStack, serviceUrl } from '../../tools/node/openstack.js';
import {
  AWKWARD_PASSWORD,
  keystoneManifests,
  keystoneUrl,
  serviceDatabase,
  SMALL_SERVICE,
} from '../../tools/node/service-manifests.js';
import { run } from '../../tools/setup/step.js';
import { conditionIn } from '../support/resources.js';
import { Glance } from './support/glance.js';
import { soon, useNamespace } from './support/namespace.js';
import { OVN, startOvn, startPlacement, untilReady } from './support/services.js';

const [NOVA, NEUTRON] = [novaKinds.served, neutronKinds.served];
const kube = useNamespace({ families: 'glance,services', podSecurity: 'privileged' });
const authUrl = keystoneUrl(kube.namespace);
const onNode = {
  nodeSelector: { 'kubernetes.io/hostname': NODE_NAME },
  ...SMALL_SERVICE.deployment,
};
const openstack = async (...args: string[]) =>
  JSON.parse(await new OpenStack().run(...args, '-f', 'json'));
let rabbitMq: RabbitMq;
let glance: Glance;

function annotateNode(annotations: Record<string, string | null>) {
  return kube.patch(kinds.Node, NODE_NAME, { metadata: { annotations } });
}

async function databaseOf(purpose: string) {
  const database = await serviceDatabase(kube.namespace, purpose);
  await kube.apply(database.secret);
  return database.spec;
}

/** Gives a service its accounts and its entry in the catalog, and applies its resource. */
async function apply({ apiVersion, kind }, type: string, suffix: string, spec: object) {
  const name = kind.toLowerCase();
  await createServiceUser(name, name, ['service', 'admin']);
  const id = await createApplicationCredential(name, name, AWKWARD_PASSWORD);
  await registerService(
    name,
    type,
    `http://${name}-api.${kube.namespace}.svc.cluster.local:${suffix}`,
  );
  const password = AWKWARD_PASSWORD.replace('/', '');
  await rabbitMq.addVirtualHost(name, password);
  await kube.apply(secret(`${name}-login`, { id, secret: AWKWARD_PASSWORD, password }));
  const login = { name: `${name}-login` };
  const common = {
    ...SMALL_SERVICE,
    // The same broker is listed twice, since several take another form in a cell's URL.
    messaging: { hosts: [rabbitMq.address, rabbitMq.address], secretRef: login },
    keystoneAuth: { authUrl, region: KEYSTONE.region, applicationCredentialRef: login },
  };
  await kube.apply({ apiVersion, kind, metadata: { name }, spec: { ...common, ...spec } });
}

async function applyNova() {
  const database = await databaseOf('nova');
  const cell0 = `${database.name}_cell0`;
  await sql(`CREATE DATABASE ${cell0}; GRANT ALL ON ${cell0}.* TO ${database.name}`);
  await apply(NOVA, 'compute', '8774/v2.1', {
    replicas: { api: 1, scheduler: 1, conductor: 1 },
    database,
    apiDatabase: await databaseOf('api'),
    endpoints: { placement: await startPlacement(kube) },
    compute: onNode,
    extraConfig: {
      DEFAULT: { compute_driver: 'fake.FakeDriverWithoutFakeNodes', manager_shutdown_timeout: '1' },
      conductor: { workers: '1' },
      scheduler: { workers: '1', discover_hosts_in_cells_interval: '5' },
    },
  });
}

async function applyNeutron() {
  await apply(NEUTRON, 'network', '9696', {
    replicas: 1,
    database: await databaseOf('neutron'),
    ml2: { ovn: OVN },
    ovnController: { ...onNode, image: SMALL_SERVICE.image },
  });
}

beforeAll(async () => {
  await annotateNode({ 'glance-operator/ovn-encap-ip': NODE_ADDRESS });
  for (const object of await keystoneManifests(kube.namespace)) await kube.apply(object);
  [rabbitMq] = await Promise.all([
    startRabbitMq(),
    startOvn(kube),
    untilReady(kube, keystoneKinds.served, 'keystone'),
  ]);
  await soon(() => useKeystone(authUrl));
  [glance] = await Promise.all([
    Glance.apply(kube, { spec: { keystoneEndpoint: authUrl } }),
    applyNova(),
    applyNeutron(),
  ]);
  await registerImageService(serviceUrl(glance.name, kube.namespace));
});

afterAll(async () => {
  await annotateNode({
    'glance-operator/ovn-encap-ip': null,
    'glance-operator/hypervisor-type': null,
  });
  await rabbitMq?.stop();
});

test('db-sync can run again, and leaves two cells whose URLs hold no password', async () => {
  const hashOf = async () => (await kube.get(NOVA, 'nova')).status.completedJobs?.['db-sync'];
  await soon(async () => expect(await hashOf()).toBeDefined());
  const before = await hashOf();
  await kube.patch(NOVA, 'nova', { spec: { openStackRelease: SMALL_SERVICE.image.tag } });
  await soon(async () => expect(await hashOf()).not.toBe(before));
  const query = 'SELECT name, database_connection, transport_url FROM cell_mappings ORDER BY name';
  expect(await sql(query, `${kube.namespace}_api`)).toEqual([
    expect.stringMatching(/^cell0\t.*:\{password\}@.*_cell0.*\tnone:/),
    expect.stringMatching(/^cell1\t.*:\{password\}@.*\t.*:\{password1\}@.*:\{password2\}@/),
  ]);
});

test('a network can be created, and the node is a live chassis', async () => {
  await untilReady(kube, NEUTRON, 'neutron');
  expect(await openstack('network', 'create', 'private')).toMatchObject({
    status: 'ACTIVE',
    'provider:network_type': 'geneve',
  });
  await openstack(
    'subnet',
    'create',
    '--network=private',
    '--subnet-range=192.0.2.0/24',
    'private',
  );
  await soon(async () =>
    expect(await openstack('network', 'agent', 'list')).toMatchObject([
      { Host: NODE_NAME, Binary: 'ovn-controller', Alive: true },
    ]),
  );
});

test('nova-compute waits for the type of its hypervisor, and starts in the same pod when it has it', async () => {
  const computePods = () => kube.list(kinds.Pod, 'app.kubernetes.io/component=compute');
  await soon(async () => expect((await computePods())[0]?.status.phase).toBe('Running'));
  const [{ metadata, status }] = await computePods();
  expect(status.containerStatuses[0].ready).toBe(false);
  await soon(async () =>
    expect(conditionIn(await kube.get(NOVA, 'nova'), 'NodesReady').message).toMatch(
      /^node node lacks hypervisor-type/,
    ),
  );

  await annotateNode({ 'glance-operator/hypervisor-type': 'qemu' });
  await soon(async () =>
    expect((await kube.get(kinds.ConfigMap, 'nova-nodes')).data).toBeDefined(),
  );
  // An edit of the pod makes the kubelet refresh its volumes now instead of within a minute.
  await kube.patch(kinds.Pod, metadata.name, { metadata: { annotations: { refreshed: 'true' } } });
  await untilReady(kube, NOVA, 'nova');
  expect((await computePods()).map((pod) => pod.metadata.uid)).toEqual([metadata.uid]);

  const inPod = (script: string) =>
    run('kubectl', ['-n', kube.namespace, 'exec', metadata.name, '--', 'sh', '-c', script]);
  expect(await inPod("tr '\\0' '\\n' </proc/1/environ | grep ^OS_ | sort")).toBe(
    `OS_DEFAULT__HOST=${NODE_NAME}
OS_DEFAULT__MY_IP=${NODE_ADDRESS}
OS_LIBVIRT__CONNECTION_URI=qemu:///system
OS_LIBVIRT__VIRT_TYPE=qemu
`,
  );
  expect(await inPod('cat /etc/nova/nova.conf /etc/nova/nova.conf.d/*')).not.toContain('mysql');
});

test('the scheduler, the conductor and the compute node are up', async () => {
  // A pod is ready once it is connected to RabbitMQ, and nova-compute registers itself after that.
  await soon(async () => {
    const services = await openstack('compute', 'service', 'list');
    expect(services.map(({ Binary, Host, State }) => `${Binary} ${Host} ${State}`).sort()).toEqual([
      `nova-compute ${NODE_NAME} up`,
      'nova-conductor nova-conductor up',
      'nova-scheduler nova-scheduler up',
    ]);
  });
});

test('a server boots from a Glance image, with a port that OVN has bound', async () => {
  await glance.ready();
  const image = await glance.images.store();
  await openstack('flavor', 'create', '--ram=64', '--disk=1', 'tiny');
  const api = `${kube.namespace}_api`;
  await soon(async () =>
    expect(await sql('SELECT host FROM host_mappings', api)).toEqual([NODE_NAME]),
  );

  const flags = ['--flavor=tiny', `--image=${image.id}`, '--network=private', '--wait'];
  const server = await openstack('server', 'create', ...flags, 'first');
  expect(server).toMatchObject({ status: 'ACTIVE', 'OS-EXT-SRV-ATTR:host': NODE_NAME });
  expect(
    await sql(
      'SELECT host, vif_type FROM ml2_port_bindings WHERE host != ""',
      `${kube.namespace}_neutron`,
    ),
  ).toEqual([`${NODE_NAME}\tovs`]);
});
