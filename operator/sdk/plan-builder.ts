import type { IConstruct } from 'constructs';
import { type Child, childrenOf } from '../../constructs/child.js';
import type { Kind } from '../../crds/kinds.js';
import { idOf, type KubeObject, type Resource } from '../../crds/object.js';
import {
  conditionOf,
  type ConditionUpdate,
  falseCondition,
  trueCondition,
  truncateMessage,
} from './conditions.js';
import type { Action, Children, EventRecord, Plan } from './controller.js';

/** Collects the children, conditions and events that a controller's steps add, and builds the plan. */
export class PlanBuilder<R extends Resource = Resource> {
  readonly status: Record<string, unknown> = {};
  readonly annotations: Record<string, string | null> = {};
  readonly actions: Action[] = [];
  requeueAfterMs?: number;

  readonly #conditions = new Map<string, ConditionUpdate>();
  readonly #faults: Record<string, string | null> = {};
  readonly #events: EventRecord[] = [];
  readonly #written = new Map<string, Child>();
  readonly #kept = new Set<string>();
  readonly #dropped = new Set<string>();

  constructor(
    readonly resource: R,
    readonly children: Children,
  ) {}

  /** The live child of this kind and name. */
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller knows the kind's shape
  live<T extends KubeObject>(
    { kind }: Pick<Kind, 'kind'>,
    name = this.resource.metadata.name,
  ): T | undefined {
    return this.children.all.find(
      (child): child is T => child.kind === kind && child.metadata.name === name,
    );
  }

  /** Asks for every object under these constructs. Returns whether they are all there as asked. */
  write(...constructs: (IConstruct | undefined)[]): boolean {
    const children = constructs.flatMap((construct) => (construct ? childrenOf(construct) : []));
    for (const child of children) this.writeChild(child);
    return children.every((child) => this.children.current(child));
  }

  writeChild(child: Child): void {
    this.#written.set(idOf(child.manifest), child);
  }

  isWritten(object: KubeObject): boolean {
    return this.#written.has(idOf(object));
  }

  keep(...objects: (KubeObject | undefined)[]): void {
    for (const object of objects) if (object) this.#kept.add(idOf(object));
  }

  /** Deletes these children even if the plan stops early to wait for something. */
  drop(...objects: (KubeObject | undefined)[]): void {
    for (const object of objects) if (object) this.#dropped.add(idOf(object));
  }

  setCondition(condition: ConditionUpdate): void {
    this.#conditions.set(condition.type, condition);
  }

  /** Returns true, so that a step can end with it and let the next one run. */
  markTrue(type: string, reason: string, message: string): true {
    this.#conditions.set(type, trueCondition(type, reason, message));
    return true;
  }

  /** Returns false, so that a step can end with it and hold back the rest. */
  markFalse(type: string, reason: string, message: string): false {
    this.#conditions.set(type, falseCondition(type, reason, message));
    return false;
  }

  /** Like {@link markFalse}, for a condition that waits only for this plan's actions. */
  awaitActions(type: string, reason: string, message: string): false {
    this.#conditions.set(type, { ...falseCondition(type, reason, message), awaitsActions: true });
    return false;
  }

  /** Like {@link markFalse} for a fault, with a Warning when the reason or the message is new. */
  warn(type: string, reason: string, message: string, eventReason = reason): false {
    if (this.changesCondition(type, reason, message))
      this.recordEvent('Warning', eventReason, message);
    this.noteFault(type, reason);
    return this.markFalse(type, reason, message);
  }

  /** Says that waiting will not make this condition True, if there is a fault to name. */
  noteFault(type: string, fault: string | undefined): void {
    if (fault) this.#faults[type] = fault;
  }

  /** Says that this condition is expected to pass, although its reason would make it a fault. */
  noteWait(type: string): void {
    this.#faults[type] = null;
  }

  changesCondition(type: string, reason: string, message: string): boolean {
    const stored = conditionOf(this.resource, type);
    return stored?.reason !== reason || stored.message !== truncateMessage(message);
  }

  recordEvent(type: EventRecord['type'], reason: string, message: string): void {
    this.#events.push({ type, reason, message });
  }

  /**
   * A plan is `gated` if it stopped early to wait for something. It then keeps every child that no
   * step has written, where a complete plan would delete them.
   */
  build({ gated }: { gated: boolean }): Plan {
    const keep = this.children.all
      .map(idOf)
      .filter(
        (id) => (gated || this.#kept.has(id)) && !this.#written.has(id) && !this.#dropped.has(id),
      );
    return {
      children: [...this.#written.values()],
      keep,
      gated,
      conditions: [...this.#conditions.values()],
      faults: this.#faults,
      status: this.status,
      annotations: this.annotations,
      events: this.#events,
      actions: this.actions,
      requeueAfterMs: this.requeueAfterMs,
    };
  }
}
