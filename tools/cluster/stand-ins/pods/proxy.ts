/**
 * A stand-in for the pod network. The API server's Service proxy connects to this server instead of
 * a pod, and gets the answer that the namespace's rules give that pod.
 */
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { kinds } from '../../../../crds/kinds.js';
import type { Client } from '../../client.js';
import { hasEnded, type Pod } from './pod.js';
import { PROXY_BEHAVIOURS, readRules, ruleFor } from './rules.js';

/** Listens on the socket to which the API server's egress selector sends its CONNECT requests. */
export function servePodProxy(client: Client, socketPath: string): void {
  const addresses = new WeakMap<Duplex, string | undefined>();
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    answer(client, addresses.get(request.socket) ?? '', request, response).catch(
      (error: unknown) => {
        response.writeHead(502).end(String(error));
      },
    );
  });
  server.on('connect', ({ url }: IncomingMessage, socket: Duplex) => {
    addresses.set(socket, url?.split(':')[0]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', socket);
  });
  server.listen(socketPath);
}

async function answer(
  cluster: Client,
  address: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const namespace = /\/namespaces\/([^/]+)/.exec(String(request.headers['x-forwarded-uri']))?.[1];
  if (!namespace)
    throw new Error('Simulated pods answer only through the proxy of a Service or pod.');
  const [pods, rules] = await Promise.all([
    cluster.api.list<Pod>(kinds.Pod, { namespace, fieldSelector: `status.podIP=${address}` }),
    readRules(cluster.in(namespace)),
  ]);
  const pod = pods.items.find((each) => !hasEnded(each));
  const rule = pod && ruleFor(pod, rules, PROXY_BEHAVIOURS);

  if (!pod || rule?.behaviour === 'disconnect') response.destroy();
  else if (!rule) response.end('OK (simulated pod)');
  else if (rule.behaviour === 'unhealthy') response.writeHead(rule.status).end(rule.message);
}
