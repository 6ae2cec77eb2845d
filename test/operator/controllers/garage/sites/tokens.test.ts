import { expect, test } from '@jest/globals';
import { derivedAdminToken } from '../../../../../constructs/garage/credentials.js';
import { AdminApi } from '../../../../../operator/controllers/garage/admin/api.js';
import { observeSites } from '../../../../../operator/controllers/garage/cluster/sites/observe.js';
import { cluster } from '../../../../crds/garage/resources.js';

const URL = 'https://west.example';
const RPC_SECRET = '5a'.repeat(32);
const ref = (key: string) => ({ name: 'access', key });

function remote(connection = {}) {
  return [{ name: 'west', zone: 'west', connection: { adminApiEndpoint: URL, ...connection } }];
}

function edge() {
  const resource = cluster({ gateway: {} });
  delete resource.spec.storage;
  resource.spec.connectTo = { adminApiEndpoint: URL, adminTokenSecretRef: ref('theirs') };
  return resource;
}

async function observe(resource, listed: string) {
  const entries = Object.entries({ theirs: 'theirs', ours: 'ours', rpc: RPC_SECRET });
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'access', annotations: { 'glance-operator/admin-endpoints': listed } },
    data: Object.fromEntries(entries.map(([key, value]) => [key, btoa(value)])),
  };
  const polls = [];
  const context = { poll: (poll) => void polls.push(poll) };
  const [site] = await observeSites(resource, { get: async () => secret }, context);
  return { ...site, polls };
}

test.each([
  [
    "a site's own token",
    cluster({ remoteClusters: remote({ adminTokenSecretRef: ref('theirs') }) }),
    'theirs',
  ],
  [
    'the local token',
    cluster({ remoteClusters: remote(), admin: { adminTokenSecretRef: ref('ours') } }),
    'ours',
  ],
  [
    'the derived token',
    cluster({ remoteClusters: remote(), network: { rpcSecretRef: ref('rpc') } }),
    derivedAdminToken(RPC_SECRET),
  ],
  ["an edge gateway's token", edge(), 'theirs'],
])('%s is sent only to a URL that its Secret lists', async (_name, resource, token) => {
  expect(await observe(resource, 'https://other.example')).toMatchObject({
    apis: [],
    polls: [],
    answer: { failure: { reason: 'TokenNotAllowed' } },
  });
  const { apis } = await observe(resource, URL);
  expect(apis.map((api) => api.fingerprint)).toEqual([new AdminApi(URL, token).fingerprint]);
});
