import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { AdminApi } from '../../../../operator/controllers/garage/admin/api.js';
import { applyLayout } from '../../../../operator/controllers/garage/cluster/layout/staging.js';
import { withCallContext } from '../../../../operator/controllers/garage/with-call-context.js';
import { ApiClient } from '../../../../operator/kube/client.js';
import { startFaultyProxy, startGarage, TOKEN } from './real-garage.js';

let garage, proxy;

beforeAll(async () => {
  garage = await startGarage({ replication: { factor: 1 } });
  proxy = await startFaultyProxy(garage.api);
});

afterAll(async () => {
  proxy?.close();
  await garage?.stop();
});

test('an action makes no further call to Garage once the lease is lost, nor does an observation', async () => {
  let isLeader = true;
  const client = new ApiClient({
    loadKubeConfig: () => ({}),
    fence() {
      if (!isLeader) throw new Error('the lease is lost');
    },
  });
  const api = new AdminApi(proxy.url, TOKEN);
  const roles = [{ id: garage.id, zone: 'a', capacity: 1e9, tags: [] }];
  const actions = [{ id: 'apply', run: () => applyLayout(api, { version: 0, roles }) }];
  const controller = withCallContext(
    { observe: () => api.get('GetClusterStatus'), plan: () => ({ actions }) },
    {},
  );
  proxy.fault = (operation) => {
    if (operation === 'UpdateClusterLayout') isLeader = false;
  };

  await expect(controller.plan().actions[0].run(client)).rejects.toThrow('the lease is lost');
  const context = { cluster: async () => ({ client }) };
  await expect(controller.observe({}, context)).rejects.toThrow('the lease is lost');
  expect(proxy.calls).toEqual(['GetClusterLayout', 'UpdateClusterLayout']);
  expect((await garage.api.get('GetClusterLayout')).version).toBe(0);
});
