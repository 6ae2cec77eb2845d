// Stand-ins for what cannot run on a laptop's loopback. They have a process of their own, so that
// a test that blocks does not stop its pods.
import { Client } from '../client.js';
import { simulateMariaDbOperator } from './mariadb/operator.js';
import { answerForPods } from './pods/proxy.js';
import { simulatePods } from './pods/simulator.js';

const [kubeconfig = '', socket = ''] = process.argv.slice(2);
const client = new Client(kubeconfig);

await simulateMariaDbOperator(client);
await simulatePods(client);
answerForPods(client, socket);
