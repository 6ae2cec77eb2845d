import { afterAll, beforeAll } from '@jest/globals';
import { OperatorProcess, type OperatorProps } from '../../tools/rig/operator.js';
import { freshNamespace, type NamespaceClient, sharedCluster } from './cluster.js';

export { CLI } from '../../tools/rig/operator.js';
export type RunningOperator = OperatorProcess;

/** On the shared cluster, unless another kubeconfig is given. */
export function startOperator(props: Partial<OperatorProps> = {}) {
  return OperatorProcess.start({
    ...props,
    kubeconfig: props.kubeconfig ?? sharedCluster().kubeconfig,
  });
}

/** A namespace with an operator of its own, for the tests of one file. */
export function useOperator(props: Partial<OperatorProps> = {}) {
  const rig = {
    kube: undefined as unknown as NamespaceClient,
    operator: undefined as unknown as RunningOperator,
    async restart(signal: NodeJS.Signals = 'SIGTERM', whileDown?: () => Promise<unknown>) {
      await rig.operator?.stop(signal);
      await whileDown?.();
      rig.operator = await startOperator({ namespace: rig.kube.namespace, ...props });
    },
  };
  beforeAll(async () => {
    rig.kube = await freshNamespace();
    await rig.restart();
  });
  afterAll(() => rig.operator?.stop());
  return rig;
}
