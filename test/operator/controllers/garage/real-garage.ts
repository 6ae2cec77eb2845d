import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import aws4 from 'aws4';
import { garageToml } from '../../../../constructs/garage/config.js';
import { ALLOCATOR_VARIABLES } from '../../../../constructs/garage/workload.js';
import { AdminApi } from '../../../../operator/controllers/garage/admin/api.js';
import {
  freePort,
  scratchFolder,
  startServer,
  succeeds,
} from '../../../../tools/cluster/process.js';
import { garageTool } from '../../../../tools/setup/garage.js';
import { useTools } from '../../../../tools/setup/tool.js';
import { cluster } from '../../../crds/garage/resources.js';
import { secretOf } from '../../../support/resources.js';

export const TOKEN = 'admin-token-of-the-tests';
export const RPC_SECRET = '5a'.repeat(32);

/** With this as `layoutManagement`, no drain or proof waits for minutes. */
export const SHORT_PAUSES = {
  redundancyVerification: { quietPeriod: '2s', nodePause: '1s', remoteHoldDown: '20s' },
};

/** The Secret `access`, which lets handles send its entries to these admin APIs. */
export function accessSecret(urls: string[], entries: Record<string, string> = { token: TOKEN }) {
  const annotations = { 'glance-operator/admin-endpoints': urls.join(',') };
  return { ...secretOf('access', entries), metadata: { name: 'access', annotations } };
}

export type Garage = Awaited<ReturnType<typeof startGarage>>;

/** A real Garage process on loopback, with the config that a pod would get for `spec`. */
export async function startGarage(
  spec: object = {},
  rpcSecret = RPC_SECRET,
  { env = {}, consulToken = undefined } = {},
) {
  await useTools(garageTool);
  const [s3, rpc, admin] = await Promise.all([freePort(), freePort(), freePort()]);
  const on = (port: number) => `127.0.0.1:${port}`;
  const { path, remove } = scratchFolder();
  const resource = cluster({
    ...spec,
    network: { rpcBindAddress: on(rpc), rpcPublicAddr: on(rpc), rpcPingTimeout: '30s' },
    s3Api: { bindAddress: on(s3) },
    admin: { bindPort: admin },
    webApi: { enabled: false },
  });
  mkdirSync(join(path, 'data'));
  const api = new AdminApi(`http://${on(admin)}`, TOKEN);

  async function launch(changes: object = {}) {
    const config = garageToml(
      { ...resource, spec: { ...resource.spec, ...changes } },
      undefined,
      consulToken,
    )
      .replaceAll('"/data/', `"${path}/`)
      .replace('[::]', '127.0.0.1');
    writeFileSync(join(path, 'garage.toml'), config);
    const started = startServer({
      name: 'garage',
      command: ['garage', '--config', join(path, 'garage.toml'), 'server'],
      log: join(path, 'log'),
      env: {
        ...env,
        ...ALLOCATOR_VARIABLES,
        PATH: process.env.PATH,
        GARAGE_RPC_SECRET: rpcSecret,
        GARAGE_ADMIN_TOKEN: TOKEN,
      },
    });
    await started.until(() => succeeds(() => api.get('GetClusterStatus')));
    return started;
  }

  let server = await launch();
  const { nodeId: id } = await api.on('self', 'GetNodeInfo');

  return {
    api,
    id,
    ports: { s3, rpc, admin },
    dataFolder: join(path, 'data'),
    async s3(credentials, method: string, path: string, body?: string) {
      const request = { method, host: on(s3), path, body, service: 's3', region: 'garage' };
      const { headers } = aws4.sign(request, credentials);
      const response = await fetch(`http://${on(s3)}${path}`, { method, headers, body });
      return { status: response.status, text: await response.text() };
    },
    /** Starts it again on the same folders and ports, with these fields of the spec replaced. */
    async restart(changes: object) {
      await server.stop();
      server = await launch(changes);
    },
    async stop() {
      await server.stop();
      remove();
    },
  };
}

type Fault = (
  operation: string,
  forward: () => Promise<void>,
) => Promise<number | void> | number | void;

/** Passes calls on to an admin API. `fault` sees each first, and may give a status to fail it with. */
export async function startFaultyProxy(api: AdminApi) {
  const proxy = {
    fault: undefined as Fault | undefined,
    calls: [] as string[],
    url: '',
    close: () => {},
  };
  const server = createServer(async (request, response) => {
    const { method, url } = request;
    const body = method === 'POST' ? await buffer(request) : undefined;
    const operation = /\w+(?=\?|$)/.exec(url)[0];
    proxy.calls.push(operation);
    const send = () =>
      fetch(api.url + url, {
        method,
        body,
        headers: { authorization: request.headers.authorization },
      });
    try {
      const status = await proxy.fault?.(operation, async () => void (await send()));
      if (status)
        return response
          .writeHead(status)
          .end('{"code":"Injected","message":"a fault of the test"}');
      const answer = await send();
      response.writeHead(answer.status).end(await answer.text());
    } catch {
      response.destroy();
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  proxy.close = () => void server.close().closeAllConnections();
  return proxy;
}
