import { inCheckout } from '../checkout.js';
import { condaTool } from './conda.js';
import { usePulumi } from './pulumi.js';
import { prependToPath, useTools } from './tool.js';

export const KUBERNETES_VERSION = '1.34.3';

/** The variable `KUBERNETES_VERSION` gives the local cluster another of conda-forge's releases. */
export const SERVER_VERSION = process.env.KUBERNETES_VERSION ?? KUBERNETES_VERSION;

export function isKubernetesAtLeast(minor: number): boolean {
  return Number(SERVER_VERSION.split('.')[1]) >= minor;
}

export const etcd = condaTool({
  package: 'etcd=3.4.16',
  commands: ['etcd'],
  version: { args: ['--version'], atLeast: '3.4.16' },
});

export const kubernetesServers = condaTool({
  package: `kubernetes-server=${SERVER_VERSION}`,
  commands: ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'],
  version:
    SERVER_VERSION === KUBERNETES_VERSION
      ? { args: ['--version'], atLeast: '1.34' }
      : { args: ['--version'], atLeast: SERVER_VERSION, exact: true },
});

const kubectl = condaTool({
  package: `kubernetes-client=${KUBERNETES_VERSION}`,
  commands: ['kubectl'],
  version: { args: ['version', '--client'], atLeast: '1.33' },
});

export const helm = condaTool({
  package: 'kubernetes-helm=4.2.0',
  commands: ['helm'],
  version: { args: ['version', '--short'], atLeast: '3.19' },
});

/** Puts the tools that `tools/run` provides on PATH. Other programs add theirs with `useTools`. */
export async function useToolchain(): Promise<void> {
  await useTools(etcd, kubernetesServers, kubectl);
  await usePulumi();
  prependToPath(inCheckout('node_modules/.bin'));
  prependToPath(inCheckout('tools/bin'));
}
