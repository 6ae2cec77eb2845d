/**
 * The contract between the loop and a controller. For each change, the loop calls `observe` and then
 * `plan`, stores the plan's status, has Pulumi apply its children, and runs its actions.
 */
import type { Registry } from 'prom-client';
import type { Child } from '../../constructs/child.js';
import type { ServedKind } from '../../crds/family.js';
import type { Kind } from '../../crds/kinds.js';
import type { KubeObject, Resource } from '../../crds/object.js';
import type { ObjectKey } from '../../crds/paths.js';
import type { FamilySettings } from '../../crds/settings.js';
import type { ChildNamespace } from '../children/ownership.js';
import type { DesiredState } from '../children/pending-changes.js';
import type { ApiClient } from '../kube/client.js';
import type { ConditionUpdate } from './conditions.js';

export interface Controller<
  R extends Resource = Resource,
  Observation = unknown,
  P extends Plan = Plan,
> {
  readonly kind: ServedKind<R>;
  /** Its events name this as their source. */
  readonly component: string;
  /** The conditions that must all be True for `Ready`. */
  readonly readiness: readonly string[];
  /** The reasons of those conditions that are always a fault. Any other reason is a wait. */
  readonly faultReasons?: readonly string[];
  /**
   * The reasons that mean that something else is not there. It may be on its way, so they are a
   * fault only for a resource that was Ready and has not been edited since.
   */
  readonly missingInputReasons?: readonly string[];
  /** A kind without this has no children and no finalizer. */
  readonly ownership?: Ownership<R>;

  /** Reads what `plan` needs. A later change to anything that it read starts another pass. */
  observe(resource: R, context: ReconcileContext): Promise<Observation>;
  /** Decides what should happen. It must be a pure function. */
  plan(resource: R, observed: Observation, now: Date): P;
  /**
   * Is called once a plan's status and annotations are stored. `plan` may run several times before
   * that.
   */
  committed?(resource: R, plan: P): void;
  /** Drops what the controller keeps about a resource that is gone, such as metric series. */
  forget?(key: Required<ObjectKey>): void;
}

/** These functions also get resources that admission refuses, since those can still be deleted. */
export interface Ownership<R extends Resource> {
  readonly owns: readonly Kind[];
  readonly fieldManager: string;
  /** That of an operator whose children are taken over. Our first write replaces the spec that it set. */
  readonly previousFieldManager?: string;
  finalizers(resource: R): readonly string[];
  /** @default the children are on the operator's own cluster */
  targetCluster?(resource: R): TargetCluster | undefined;
  /** @default the children are in the resource's namespace */
  childNamespace?(resource: R, origin: string | undefined): ChildNamespace;
  /** Is called before the stack is destroyed, and again once no child is left. */
  planDeletion(
    resource: R,
    children: readonly KubeObject[],
    context: DeletionContext,
  ): DeletionPlan | Promise<DeletionPlan>;
}

export interface TargetCluster {
  readonly name: string;
  /** The condition that turns False while the cluster cannot be reached. */
  readonly condition: string;
}

export interface Plan extends DesiredState {
  /** A condition that is not listed keeps its value. `Reconciled` is the loop's, unless it is listed. */
  readonly conditions: readonly ConditionUpdate[];
  /** By condition type, the faults that this plan has found, as reasons for `Stalled`. `null` says that there is none. */
  readonly faults?: Readonly<Record<string, string | null>>;
  /** Whether the plan stopped early, and so keeps an edit from some of the children. */
  readonly gated?: boolean;
  /** The other fields of the status. The value `undefined` clears one. */
  readonly status?: Readonly<Record<string, unknown>>;
  /** The value `null` removes an annotation. */
  readonly annotations?: Readonly<Record<string, string | null>>;
  /** These are recorded once the status is stored, so a plan avoids repeats by comparing with it. */
  readonly events?: readonly EventRecord[];
  readonly actions?: readonly Action[];
  /** The finalizers to add if they are missing. @default all those of the {@link Ownership} */
  readonly finalizers?: readonly string[];
  /** Use this only to wait for something that cannot be watched. */
  readonly requeueAfterMs?: number;
}

export interface DeletionPlan extends Partial<
  Pick<Plan, 'conditions' | 'status' | 'events' | 'actions' | 'requeueAfterMs'>
> {
  /** Whether the children and the finalizers stay for now. */
  readonly blockDeletion?: boolean;
  /** Whether `blockDeletion` also holds for `--cascade=orphan`, which skips any other plan. */
  readonly blockOrphaning?: boolean;
  /** Whether a blocked resource is reconciled like a living one meanwhile, with this plan added. */
  readonly reconcile?: boolean;
}

export interface EventRecord {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

/** A change that is not a manifest, such as a call to Garage. It runs after the children are written. */
export interface Action {
  /** The next observation finds the action's result under this id. */
  readonly id: string;
  /** The client is that of the children's cluster. */
  run(client: ApiClient): unknown;
  /** Lets later passes go on as if it had run, without changing anything outside this process. `diff` calls this. */
  simulate?(): void;
}

export interface ActionResult {
  readonly value?: unknown;
  readonly error?: string;
}

/** Reads one cluster from its watch caches. The default namespace is that of the children. */
export interface Reader {
  /** This bypasses the caches, for polls and for what must be read live. */
  readonly client: ApiClient;
  serves(kind: Kind): boolean;
  get<T extends KubeObject>(kind: Kind, name: string, namespace?: string): Promise<T | undefined>;
  list<T extends KubeObject>(kind: Kind, matches: (object: T) => boolean, scope?: Scope): T[];
}

export type Scope = { readonly namespace: string } | 'everywhere';

export interface Children {
  /** This includes the children that are terminating. */
  readonly all: readonly KubeObject[];
  /** Returns the live object if it is the version that `child` asks for and has not drifted. */
  current(child: Child): KubeObject | undefined;
}

/** A slow call that is repeated outside the queue, and starts a pass when its result changes. */
export interface Poll<T> {
  /** A poll with a new id starts without a result. */
  readonly id: string;
  /** Reports an expected failure in its result. A rejection fails the passes that ask for it. */
  call(): Promise<T>;
  /** `streak` counts the calls in a row that gave this result. */
  nextInMs(result: T, streak: number): number;
}

/**
 * A slow read that a plan cannot do without. It runs outside the queue, after the resource's earlier
 * actions have ended, and its result serves one pass. That pass's actions run outside the queue too.
 */
export interface Query<T> {
  call(): Promise<T>;
  /** Is asked before the result is planned from, and again before each action of that plan. */
  isCurrent?(): Promise<boolean>;
  /** The status to report until the result arrives. @default the status stays as it is */
  readonly meanwhile?: Pick<Plan, 'conditions' | 'status'>;
}

export interface DeletionContext {
  /** The target cluster on which the resource itself is stored, if it is not the operator's own. */
  readonly origin: string | undefined;
  /** The name `undefined` stands for the operator's own cluster. @throws ClusterUnavailableError */
  cluster(name: string | undefined): Promise<Reader>;
  /** Returns the latest result, if there is one yet. A poll stops once a pass does not ask for it. */
  poll<T>(poll: Poll<T>): T | undefined;
  /** Rejects until there is a result, and so ends the pass. Further calls in a pass get the same result. */
  query<T>(query: Query<T>): Promise<T>;
  /** The results of the previous plan's actions, by id. */
  readonly results: ReadonlyMap<string, ActionResult>;
}

export interface ReconcileContext extends DeletionContext {
  readonly children: Children;
}

/** What a family is given to make its controllers. */
export interface ControllerContext {
  readonly metrics: Registry;
  readonly clusterDomain: string;
  readonly inPod: boolean;
  /** The namespace in which the operator's pods run, if it is known. */
  readonly operatorNamespace?: string;
  /** The image that the operator runs from, if it is known. */
  readonly operatorImage?: string;
  /** The namespace in which the operator keeps its own Secrets. */
  readonly stateNamespace: string;
  readonly settings?: FamilySettings;
}
