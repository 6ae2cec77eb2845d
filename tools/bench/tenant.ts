/**
 * A tenant is a namespace with an operator of its own. Each measurement makes its own tenants, so
 * that it counts neither the runs nor the memory of another.
 */
import { randomBytes } from 'node:crypto';
import type { Resource } from '../../crds/object.js';
import type { Client } from '../cluster/client.js';
import type { LocalCluster } from '../cluster/local-cluster.js';
import { eventually } from '../harness/eventually.js';
import { conditionsAreTrue, GLANCE } from '../harness/glance.js';
import { OperatorProcess, type OperatorProps } from '../harness/operator.js';
import { informerOf, LONG_WAIT } from './timing.js';

export interface Tenant {
  readonly kube: Client;
  readonly operator: OperatorProcess;
}

const running = new Set<OperatorProcess>();

// A measurement that throws ends the benchmark, and its operators would otherwise run for ever.
process.on('exit', () => running.forEach((operator) => void operator.stop('SIGKILL')));

export async function startOperatorProcess(props: OperatorProps): Promise<OperatorProcess> {
  const operator = await OperatorProcess.start(props);
  running.add(operator);
  void operator.exited.then(() => running.delete(operator));
  return operator;
}

export async function newNamespace({ client }: Pick<LocalCluster, 'client'>): Promise<Client> {
  const name = `bench-${randomBytes(3).toString('hex')}`;
  await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  const kube = client.in(name);
  await eventually(() => kube.get({ apiVersion: 'v1', kind: 'ServiceAccount' }, 'default'));
  return kube;
}

export async function newTenant(
  cluster: Pick<LocalCluster, 'client' | 'kubeconfig'>,
): Promise<Tenant> {
  const kube = await newNamespace(cluster);
  const { kubeconfig } = cluster;
  return { kube, operator: await startOperatorProcess({ kubeconfig, namespace: kube.namespace }) };
}

export async function untilReadyAndIdle({ kube, operator }: Tenant): Promise<void> {
  await untilAllReady(kube);
  await operator.idle(LONG_WAIT.timeout);
}

/** This watches, because listing many Glances again and again would slow down what is measured. */
export async function untilAllReady(kube: Client): Promise<void> {
  const isReady = (glance: Resource): boolean => conditionsAreTrue(glance, 'Ready', 'Reconciled');
  const informer = await informerOf(kube, GLANCE);
  try {
    await eventually(
      () => informer.synced && (informer.store.list() as Resource[]).every(isReady),
      LONG_WAIT,
    );
  } finally {
    informer.stop();
  }
}

/** For the groups that measure the engine alone. `check.ts` measures what the check adds. */
export const NO_CHECK = { check: { enabled: false } };
