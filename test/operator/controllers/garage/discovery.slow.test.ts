// Two real Garage processes get the config that the operator renders, and nobody connects them. They
// must meet through a real Consul, and through a real API server.
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { queryNodes } from '../../../../operator/controllers/garage/cluster/report.js';
import {
  freePort,
  scratchFolder,
  startServer,
  succeeds,
} from '../../../../tools/cluster/process.js';
import { condaTool } from '../../../../tools/setup/conda.js';
import { garageTool } from '../../../../tools/setup/garage.js';
import { run } from '../../../../tools/setup/step.js';
import { useTools } from '../../../../tools/setup/tool.js';
import { startLocalCluster } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import { RPC_SECRET, startGarage } from './real-garage.js';

const CONSUL_TOKEN = 'token-of-the-tests';

await useTools(garageTool);
const hasDiscovery = (await run('garage', ['--version'])).includes('consul-discovery');
if (!hasDiscovery)
  process.stderr.write(
    'Skipped the discovery tests: this Garage was built without it (set GARAGE_VERSION).\n',
  );
const testWithDiscovery = hasDiscovery ? test : test.skip;

let running = [];
afterEach(async () => {
  for (const each of running.toReversed()) await each.stop();
  running = [];
});

/** Starts a Consul that refuses every request without the token, and returns its URL. */
async function startConsul(): Promise<string> {
  await useTools(condaTool({ package: 'consul=1.7.3', commands: ['consul'] }));
  const [http, server, serf] = await Promise.all([freePort(), freePort(), freePort()]);
  const { path, remove } = scratchFolder();
  const settings = [
    `ports { http = ${http}, server = ${server}, serf_lan = ${serf}, serf_wan = -1, dns = -1, grpc = -1 }`,
    `acl { enabled = true, default_policy = "deny", tokens { master = "${CONSUL_TOKEN}", agent = "${CONSUL_TOKEN}" } }`,
    'disable_update_check = true',
  ];
  const command = [
    'consul',
    'agent',
    '-dev',
    '-bind=127.0.0.1',
    ...settings.map((each) => `-hcl=${each}`),
  ];
  const consul = startServer({ name: 'consul', command, log: join(path, 'log') });
  running.push({ stop: remove }, consul);
  const url = `http://127.0.0.1:${http}`;
  await consul.until(() =>
    succeeds(async () => expect(await servicesIn(url, 'consul')).toHaveLength(1)),
  );
  return url;
}

async function servicesIn(url: string, name: string) {
  const headers = { 'x-consul-token': CONSUL_TOKEN };
  return (await fetch(`${url}/v1/catalog/service/${name}`, { headers })).json();
}

/** A node looks for peers when it starts, so the second starts once `published` shows the first. */
async function expectToMeet(
  discovery: object,
  options: object,
  published: () => Promise<unknown[]>,
) {
  const spec = { image: 'garage:from-crates', discovery };
  const first = await startGarage(spec, RPC_SECRET, options);
  running.push(first);
  await eventually(async () => expect(await published()).toHaveLength(1));
  const second = await startGarage(spec, RPC_SECRET, options);
  running.push(second);
  await eventually(async () => {
    const { nodes } = await first.api.get('GetClusterStatus');
    expect(nodes).toContainEqual(expect.objectContaining({ id: second.id, isUp: true }));
  });
}

testWithDiscovery.each(['catalog', 'agent'])(
  'nodes meet through the %s API of Consul',
  async (api) => {
    const httpAddr = await startConsul();
    const tokenSecretRef = { name: 'consul', key: 'token' };
    const consul = {
      enabled: true,
      api,
      httpAddr,
      serviceName: 'store',
      tags: ['blue'],
      meta: { site: 'a' },
      tokenSecretRef,
    };
    await expectToMeet({ consul }, { consulToken: CONSUL_TOKEN }, () =>
      servicesIn(httpAddr, 'store'),
    );
    const [{ ServiceTags, ServiceMeta }] = await servicesIn(httpAddr, 'store');
    expect([ServiceTags.at(-1), ServiceMeta.site]).toEqual(['blue', 'a']);
  },
);

testWithDiscovery('nodes meet through Kubernetes', async () => {
  // Garage installs a CRD, so it gets a cluster of its own.
  const cluster = await startLocalCluster({ crds: [] });
  running.push(cluster);
  const published = { apiVersion: 'deuxfleurs.fr/v1', kind: 'GarageNode' };
  await expectToMeet(
    { kubernetes: { enabled: true, namespace: 'default' } },
    { env: { KUBECONFIG: cluster.kubeconfig } },
    () => cluster.client.list(published, 'garage.deuxfleurs.fr/service=garage'),
  );
});

test("a node's report says whether it was built with discovery", async () => {
  const garage = await startGarage();
  running.push(garage);
  const { features } = (await queryNodes(new Map([['node', garage.api]]))).nodeReports.get('node');
  expect(['consul', 'kubernetes'].map((name) => features.includes(`${name}-discovery`))).toEqual([
    hasDiscovery,
    hasDiscovery,
  ]);
});
