import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { startServer, succeeds, type Server } from '../cluster/process.js';
import { NODE_ADDRESS, NODE_FOLDER } from './addresses.js';

/** Starts a server that runs until the node ends. */
export function startDaemon(name: string, command: readonly string[], env = {}): Server {
  const log = join(NODE_FOLDER, 'logs', `${name}.log`);
  return startServer({ name, command, log, env: { PATH: process.env.PATH, ...env } });
}

/** Writes a file into the node's folder, an object as JSON, and returns its path. */
export function writeSettings(name: string, content: string | object): string {
  const path = join(NODE_FOLDER, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

export function listens(port: number, host = NODE_ADDRESS): Promise<boolean> {
  const socket = connect({ port, host, signal: AbortSignal.timeout(1000) });
  return succeeds(() => once(socket, 'connect')).finally(() => socket.destroy());
}
