import { neighbourHost, NODE_ADDRESS } from '../addresses.js';
import { listens, startDaemon } from '../daemon.js';

const PORT = 11211;
export const MEMCACHED_SERVER = `${neighbourHost('memcached')}:${PORT}`;

export async function startMemcached(): Promise<void> {
  const command = ['memcached', '--user=nobody', `--listen=${NODE_ADDRESS}`, `--port=${PORT}`];
  await startDaemon('memcached', command).until(() => listens(PORT));
}
