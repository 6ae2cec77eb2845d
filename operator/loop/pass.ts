/**
 * A pass is one reconciliation of one resource. This class holds what `reconcile.ts` and `finalize.ts`
 * both need for it: tracked reads, the query, writes to the resource itself, and events.
 */
import type { Logger } from 'pino';
import { digest } from '../../constructs/config/hash.js';
import { PAUSE_ANNOTATION, type Resource } from '../../crds/object.js';
import type { Applier } from '../children/applier.js';
import { ADOPT_ANNOTATION, childNamespaceOf, type Owner } from '../children/ownership.js';
import type { Cluster } from '../kube/cluster.js';
import type { Targets } from '../kube/targets.js';
import { conditionOf, INVALID_SPEC, RECONCILED } from '../sdk/conditions.js';
import type {
  ActionResult,
  Controller,
  DeletionContext,
  EventRecord,
  Ownership,
  Plan,
  Query,
} from '../sdk/controller.js';
import { withKstatus } from '../sdk/kstatus.js';
import { recordEvent } from './events.js';
import { Poller } from './poller.js';
import { PendingError, RunningQuery } from './query.js';
import { RateLimiter } from './rate-limiter.js';
import { APPLIED, haveSameReasons, nextStatus, PAUSED } from './status.js';
import { topics, type Tracker } from './tracker.js';
import { TrackingReader } from './tracking-reader.js';

/** This is long enough for a watch to deliver what a live read has just shown. */
export const CATCH_UP_MS = 50;

const CHILDLESS: Ownership<Resource> = {
  owns: [],
  fieldManager: '',
  finalizers: () => [],
  planDeletion: () => ({}),
};

/** What every pass shares. */
export interface Dependencies {
  readonly home: Cluster;
  readonly targets: Targets;
  readonly applier: Applier;
  readonly tracker: Tracker;
  /** How long a deletion waits for a target cluster that is not registered. */
  readonly abandonAfterMs: number;
  readonly log: Logger;
}

/** What one pass over a resource leaves for the next. It is safe to lose this in a restart. */
export class ReconcileState {
  readonly poller = new Poller(() => this.requeue(0));
  readonly rateLimiter = new RateLimiter();
  readonly recordedEvents = new Set<string>();
  readonly results = new Map<string, ActionResult>();
  /** Resolves when the actions that run outside the queue have ended. */
  actions = Promise.resolve();
  actionRetries = 0;
  query?: RunningQuery;
  unresolvedSince?: number;
  /** How many passes in a row have changed the status without changing any condition's reason. */
  rewordings = 0;
  /** Whether the watch has shown the `orphan` finalizer, which may be gone by the next pass. */
  sawOrphanFinalizer = false;

  constructor(
    readonly uid: string,
    readonly requeue: (delayMs: number) => void,
  ) {}
}

export class Pass {
  readonly now = new Date();
  readonly log: Logger;
  readonly ownership: Ownership<Resource>;
  readonly context: DeletionContext;
  /** The resource as it is stored, which includes this pass's own writes. */
  resource: Resource;
  /** The query whose result this pass plans from. */
  answered?: RunningQuery;
  readonly #rewordingsBefore: number;

  constructor(
    private readonly key: string,
    /** The resource as it was when the pass began. */
    readonly initial: Resource,
    private readonly ownerCluster: Cluster,
    readonly controller: Controller,
    readonly state: ReconcileState,
    readonly dependencies: Dependencies,
  ) {
    this.resource = initial;
    this.#rewordingsBefore = state.rewordings;
    this.log = dependencies.log.child({ resource: key });
    this.ownership = controller.ownership ?? CHILDLESS;
    this.context = {
      origin: ownerCluster.name,
      results: state.results,
      cluster: (name) => this.cluster(name),
      poll: (poll) => state.poller.latest(poll),
      query: (query) => this.#query(query),
    };
  }

  get owner(): Owner {
    return ownerOf(this.resource, this.ownership, this.ownerCluster.name);
  }

  get paused(): boolean {
    return this.resource.metadata.annotations?.[PAUSE_ANNOTATION] === 'true';
  }

  async cluster(name: string | undefined): Promise<TrackingReader> {
    const { home, targets, tracker } = this.dependencies;
    tracker.add(this.key, topics.cluster(name));
    const cluster = name === undefined ? home : await targets.resolve(name);
    return new TrackingReader(cluster, childNamespaceOf(this.owner), (topic, matches) =>
      tracker.add(this.key, topic, matches),
    );
  }

  async resourceIsUnchanged(): Promise<boolean> {
    const { metadata } = this.resource;
    const live = await this.ownerCluster.client.get(this.controller.kind, metadata);
    return live?.metadata.resourceVersion === metadata.resourceVersion;
  }

  async writeStatus(
    plan: Pick<Plan, 'conditions' | 'status' | 'faults' | 'events'>,
  ): Promise<void> {
    const { kind, readiness } = this.controller;
    const next = nextStatus(this.resource, plan, readiness, this.now);
    const { status, events } = withKstatus(this.resource, next, plan, this.controller, this.now);
    if (digest(status) === digest(this.resource.status ?? {})) return;
    // This is counted before the write, whose watch event may arrive before its answer.
    const rewords = haveSameReasons(this.initial.status, status);
    this.state.rewordings = rewords ? this.#rewordingsBefore + 1 : 0;
    const { client } = this.ownerCluster;
    this.#accept(await client.replace(kind, { ...this.resource, status }, 'status'));
    await this.record(events);
  }

  /** This is a patch, since a rewrite of the whole object could disturb the spec. */
  async writeMetadata(
    finalizers: readonly string[],
    wanted: Plan['annotations'] = {},
  ): Promise<void> {
    const { metadata } = this.resource;
    const changed = Object.entries(wanted).filter(
      ([name, value]) => (metadata.annotations?.[name] ?? null) !== value,
    );
    if (changed.length === 0 && digest(finalizers) === digest(metadata.finalizers ?? [])) return;
    const patch = { metadata: { finalizers, annotations: Object.fromEntries(changed) } };
    this.#accept(await this.ownerCluster.client.patch(this.controller.kind, this.resource, patch));
  }

  async record(events: readonly EventRecord[] = []): Promise<void> {
    const source = { component: this.controller.component, log: this.log };
    for (const event of events) {
      await recordEvent(this.ownerCluster.client, this.resource, event, source);
    }
  }

  /** Skips the events that this process has recorded already, for those that no status reflects. */
  async recordOnce(events: readonly EventRecord[] = []): Promise<void> {
    const { recordedEvents } = this.state;
    const unseen = events.filter((event) => !recordedEvents.has(digest(event)));
    for (const event of unseen) recordedEvents.add(digest(event));
    await this.record(unseen);
  }

  /** @throws PendingError */
  async #query<T>(query: Query<T>): Promise<T> {
    const { state } = this;
    if (!this.answered && state.query?.resourceVersion === this.resource.metadata.resourceVersion) {
      const ended = state.query;
      if (ended?.endedAt === undefined) throw new PendingError();
      state.query = undefined;
      if (await ended.isCurrent()) this.answered = ended;
    }
    if (this.answered) return this.answered.result as Promise<T>;

    await this.#reportWaiting(query);
    const { resourceVersion } = this.resource.metadata;
    state.query = new RunningQuery(query, resourceVersion, state.actions, () => state.requeue(0));
    throw new PendingError();
  }

  /** A pause, its end and a corrected spec do not depend on a query, and are reported at once. */
  async #reportWaiting({ meanwhile }: Query<unknown>): Promise<void> {
    const { reason } = conditionOf(this.resource, RECONCILED) ?? {};
    const isOver = reason === PAUSED.reason || (meanwhile && reason === INVALID_SPEC);
    const conditions = [...(meanwhile?.conditions ?? [])];
    if (this.paused || isOver) conditions.push(this.paused ? PAUSED : APPLIED);
    if (meanwhile || conditions.length > 0) await this.writeStatus({ ...meanwhile, conditions });
  }

  #accept(written: Resource): void {
    this.resource = written;
    this.ownerCluster.assume(written);
  }
}

export function ownerOf(
  resource: Resource,
  ownership: Ownership<Resource>,
  origin?: string,
): Owner {
  const { apiVersion, kind, metadata } = resource;
  return {
    apiVersion,
    kind,
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    uid: metadata.uid ?? '',
    origin,
    fieldManager: ownership.fieldManager,
    previousFieldManager: ownership.previousFieldManager,
    remote: ownership.targetCluster?.(resource) !== undefined,
    adopts: metadata.annotations?.[ADOPT_ANNOTATION] === 'true',
    childNamespace: ownership.childNamespace?.(resource, origin),
  };
}
