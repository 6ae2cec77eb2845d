import type { KubeObject } from '../../crds/object.js';
import { inCheckout } from '../checkout.js';
import { startLocalCluster, type LocalCluster } from '../cluster/local-cluster.js';
import { manifestsIn, ownCrds } from '../cluster/manifests.js';
import { step } from '../setup/step.js';

/** A running cluster that has our CRDs, and what to show on it. */
export interface Stage extends Pick<LocalCluster, 'kubeconfig' | 'client' | 'stop'> {
  readonly examples: readonly KubeObject[];
  /** What a user should know of this cluster, shown with the result. */
  readonly note: string;
  /** The command that points another terminal at this cluster. */
  readonly access: string;
  /** Uses the Glance once it is Ready, and returns what to show of that. */
  exercise?(): Promise<string>;
}

export async function simulatedStage(): Promise<Stage> {
  const examples = manifestsIn(inCheckout('examples'));
  const cluster = await step('Starting a local cluster with simulated pods', 'about 10 s', () =>
    startLocalCluster({ crds: ownCrds() }),
  );
  const note = 'The API server and the operator are real. The pods are simulated: no Glance runs.';
  return { ...cluster, examples, note, access: `export KUBECONFIG=${cluster.kubeconfig}` };
}
