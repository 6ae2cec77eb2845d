import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { neighbourHost, NODE_ADDRESS } from '../../../tools/node/addresses.js';

export interface Listening {
  readonly host: string;
  readonly port: number;
  readonly url: string;
  /** Also cuts the connections that are open. */
  close(): void;
}

/** Puts a server of the test's own where pods can reach it. */
export async function listen(name: string, server: Server): Promise<Listening> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket));
  await once(server.listen(0, NODE_ADDRESS), 'listening');
  const host = neighbourHost(name);
  const { port } = server.address() as AddressInfo;
  function close() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  return { host, port, url: `http://${host}:${port}`, close };
}

/** A way to a neighbour that a test can close, while other tests go on using the neighbour. */
export function relayTo(port: number): Promise<Listening> {
  const relay = createServer((client) => {
    const target = connect(port, NODE_ADDRESS);
    client.pipe(target).pipe(client);
    client.on('error', () => {}).on('close', () => target.destroy());
    target.on('error', () => client.destroy());
  });
  return listen('relay', relay);
}
