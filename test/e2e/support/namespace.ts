import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll } from '@jest/globals';
import { kinds } from '../../../crds/kinds.js';
import { familiesNamed } from '../../../operator/cli/kinds-flag.js';
import { freePort, succeeds, type Server } from '../../../tools/cluster/process.js';
import { KUBECONFIG } from '../../../tools/node/addresses.js';
import { startDaemon } from '../../../tools/node/daemon.js';
import { Client, type NamespaceClient } from '../../support/cluster.js';
import { eventually } from '../../support/eventually.js';

export const QUOTA = { 'requests.cpu': '2', 'requests.memory': '8Gi', 'limits.memory': '16Gi' };

/** Real pods start slowly on a busy machine. */
export function soon<T>(attempt: () => T | Promise<T>, timeout = 600_000) {
  return eventually(attempt, { timeout });
}

export function uniqueName(): string {
  return `e2e${randomBytes(4).toString('hex')}`;
}

/**
 * A namespace for this file's tests. It enforces Pod Security `restricted` and a quota, so every
 * pod of every test has passed both.
 * @param podSecurity Another level, for pods that work on the node itself.
 * @param operator Whether to run an operator for it, as a process on the node.
 */
export function useNamespace({
  operator = true,
  families = 'glance',
  podSecurity = 'restricted',
} = {}) {
  const name = uniqueName();
  const kube = new Client(KUBECONFIG, name) as NamespaceClient;
  let running: Server | undefined;
  Object.assign(globalThis, { namespaceUnderTest: name });

  beforeAll(async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': podSecurity };
    await kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'quota' } };
    await kube.create({ ...quota, spec: { hard: QUOTA } });
    if (operator) running = await startOperator(name, families);
  });

  afterAll(async () => {
    try {
      await kube.delete(kinds.Namespace, name);
      const served = familiesNamed(families.split(',')).flatMap(({ serves }) => serves);
      // Kubernetes would delete these only after half the grace period of the namespace's pods.
      for (const kind of served) await kube.request('DELETE', await kube.pathOf(kind));
      // Their finalizers need the operator, and the next file's operator might take them on.
      for (const kind of served) {
        await soon(async () => (await kube.list(kind)).length === 0);
      }
    } finally {
      await running?.stop('SIGTERM');
    }
  });

  /** Ends the operator with SIGKILL, and starts another once `meanwhile` is done. */
  async function killOperator(meanwhile?: () => Promise<unknown>) {
    await running.stop('SIGKILL');
    await meanwhile?.();
    running = await startOperator(name, families);
  }

  return Object.assign(kube, { killOperator });
}

export async function startOperator(namespace: string, families: string): Promise<Server> {
  const probes = `127.0.0.1:${await freePort()}`;
  const command = [
    ...['glance-operator', 'run', `--namespace=${namespace}`, '--enable-webhooks=false'],
    `--kinds=${families}`,
    `--metrics-bind-address=127.0.0.1:${await freePort()}`,
    `--health-probe-bind-address=${probes}`,
  ];
  const operator = startDaemon(`operator-${namespace}`, command, process.env);
  await operator.until(() => succeeds(() => fetch(`http://${probes}/healthz`)));
  return operator;
}
