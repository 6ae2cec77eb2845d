import { App, Chart } from 'cdk8s';
import { COMPONENT_LABEL } from '../../../constructs/services/names.js';
import { isKind, type Kind } from '../../../crds/kinds.js';
import type { KubeObject } from '../../../crds/object.js';
import type { Progress, ServiceResource } from '../../../crds/services/index.js';
import { type Advice, hasEnded, PlanBuilder, type Pod, soonest } from '../../sdk/index.js';
import type { Observation } from './observe.js';
import { progressAnnotation, progressOf } from './progress.js';

/** In the order of the steps, so that `Ready` names the first one that is stuck. */
export const conditions = {
  secrets: 'SecretsReady',
  keys: 'KeysReady',
  dependencies: 'DependenciesReady',
  database: 'DatabaseReady',
  bootstrap: 'Bootstrapped',
  deployments: 'DeploymentReady',
  nodes: 'NodesReady',
  dataMigration: 'DataMigrated',
  /** `Ready` does not depend on this one, because a rotation that waits harms no request. */
  rotation: 'KeysRotated',
} as const;

export const MISSING_INPUT_REASONS = ['WaitingForInput', 'ClusterNotReady', 'NodeValuesMissing'];

/** Collects the plan of a Keystone, Nova or Neutron. Every step gets this. */
export class ServicePlanBuilder extends PlanBuilder<ServiceResource> {
  /** The scope of the plan's constructs. */
  readonly chart = new Chart(new App(), 'Children');
  #progress: Progress;

  constructor(
    readonly observed: Observation,
    readonly now: Date,
  ) {
    super(observed.description.resource, observed.children);
    this.#progress = progressOf(this.resource);
    if (this.#progress.completedJobs) this.recordProgress({});
  }

  get progress(): Progress {
    return this.#progress;
  }

  /** Records progress in the status and an annotation, which are stored before any child is written. */
  recordProgress(changes: Progress): void {
    this.#progress = { ...this.#progress, ...changes };
    Object.assign(this.status, this.#progress);
    Object.assign(this.annotations, progressAnnotation(this.#progress));
  }

  /** Returns whether a time has come. If not, another pass starts when it does. */
  hasReached(time: number): boolean {
    const remaining = time - this.now.getTime();
    if (remaining > 0) this.requeueWithin(remaining);
    return remaining <= 0;
  }

  requeueWithin(delayMs: number | undefined): void {
    this.requeueAfterMs = soonest(this.requeueAfterMs, delayMs);
  }

  owned<T extends KubeObject>(...among: Kind[]): T[] {
    return this.children.all.filter((child): child is T =>
      among.some((kind) => isKind(child, kind)),
    );
  }

  /** The pods of one workload that have not ended. */
  podsOf(component: string | undefined): Pod[] {
    return this.observed.pods.filter(
      (pod) => pod.metadata.labels?.[COMPONENT_LABEL] === component && !hasEnded(pod),
    );
  }

  advice(resourcesField: string): Advice {
    return { secrets: this.observed.credentials, resourcesField };
  }
}
