/**
 * Small helpers that several of the Garage controllers use. Most of them add an action or a condition
 * to a plan.
 */
import { createHmac, randomBytes } from 'node:crypto';
import { App, Chart } from 'cdk8s';
import { type Sources, sourcesOf } from '../../../constructs/config/sources.js';
import { CLUSTER, GROUP, refusedAnnotationsOf } from '../../../crds/garage/index.js';
import { type Kind, kinds } from '../../../crds/kinds.js';
import { idOf, type KubeObject, oldestFirst, type Resource } from '../../../crds/object.js';
import {
  type Action,
  type ActionResult,
  conditionOf,
  type Ownership,
  type Plan,
  type PlanBuilder,
  type Reader,
} from '../../sdk/index.js';

/** Garage cannot be watched, so changes that others make to it are found this often. */
export const RECHECK_MS = 60_000;
export const RETRY_MS = 5000;

export type ActionResults = ReadonlyMap<string, ActionResult>;

function finalizerOf({ kind }: Kind): string {
  return `${kind.toLowerCase()}.${GROUP}/finalizer`;
}

export function ownershipOf<R extends Resource>(
  kind: Kind,
  owns: readonly Kind[],
  planDeletion: Ownership<R>['planDeletion'],
): Ownership<R> {
  return {
    owns,
    fieldManager: 'garage-operator',
    // The upstream operator names none, so the API server goes by the name of its program.
    previousFieldManager: 'manager',
    finalizers: () => [finalizerOf(kind)],
    planDeletion,
  };
}

export const DELETION_BLOCKED = 'DeletionBlocked';

/** Whether a GarageCluster is being deleted and nothing holds that back any longer. */
export function isBeingTornDown(cluster: Resource): boolean {
  const { deletionTimestamp, finalizers = [] } = cluster.metadata;
  if (!deletionTimestamp) return false;
  return (
    conditionOf(cluster, DELETION_BLOCKED)?.status === 'False' ||
    !finalizers.includes(finalizerOf(CLUSTER))
  );
}

export function newScope(): Chart {
  return new Chart(new App(), 'Chart');
}

/**
 * Makes an action that discards Garage's answer, which may hold secrets or figures that keep
 * changing.
 */
export function action(id: string, run: Action['run']): Action {
  return {
    id,
    async run(client) {
      await run(client);
    },
  };
}

/** Returns the errors that these actions had when they last ran, if they had any. */
export function failureOf(actions: readonly Action[], results: ActionResults): string | undefined {
  const errors = actions.flatMap(({ id }) => results.get(id)?.error ?? []);
  return errors.length > 0 ? errors.join('; ') : undefined;
}

/**
 * Adds the actions to the plan, and sets the condition to False if there are any. Returns true if
 * there are none.
 */
export function scheduleActions(
  builder: PlanBuilder,
  type: string,
  actions: readonly Action[],
  results: ActionResults,
): boolean {
  builder.actions.push(...actions);
  if (actions.length === 0) return true;
  const failure = failureOf(actions, results);
  if (failure) return builder.warn(type, 'GarageRefused', failure);
  const next = actions.slice(0, 3).map(({ id }) => id);
  return builder.awaitActions(type, 'Updating', `about to ${next.join(', ')}`);
}

export async function readSecrets(
  reader: Reader,
  names: readonly (string | undefined)[],
  namespace?: string,
): Promise<Sources> {
  const wanted = [...new Set(names)].filter((name) => name !== undefined);
  const found = await Promise.all(wanted.map((name) => reader.get(kinds.Secret, name, namespace)));
  return sourcesOf(found.filter((secret) => secret !== undefined));
}

const SEED = randomBytes(32);

/**
 * Returns 32 random bytes in hex, for a resource that has none stored. They are the same on every
 * pass of this process. Otherwise a Secret that the API server refuses would look new each time, and
 * be retried without backoff.
 */
export function randomFor({ metadata }: KubeObject, purpose = ''): string {
  return createHmac('sha256', SEED)
    .update(`${metadata.uid ?? ''} ${purpose}`)
    .digest('hex');
}

/** Names the annotations that the resource has and that are not understood. */
export function reportRefusedAnnotations(builder: PlanBuilder): void {
  const type = 'FeaturesSupported';
  const lines = refusedAnnotationsOf(builder.resource).map(
    ({ key, message }) => `${key} ${message}`,
  );
  if (lines.length > 0) builder.warn(type, 'AnnotationRefused', lines.join('; '));
  else if (conditionOf(builder.resource, type))
    builder.markTrue(type, 'AllSupported', 'every annotation is understood');
}

export function reportSuspension(builder: PlanBuilder, suspended: boolean): void {
  if (suspended)
    builder.markTrue('Suspended', 'Maintenance', 'maintenance.suspended stops every change');
  else if (conditionOf(builder.resource, 'Suspended'))
    builder.markFalse('Suspended', 'Resumed', 'changes are made again');
}

/** Returns a plan with the builder's status and events, which changes no child and runs no action. */
export function statusOnlyPlan(builder: PlanBuilder): Plan {
  return {
    ...builder.build({ gated: true }),
    children: [],
    keep: builder.children.all.map(idOf),
    actions: [],
  };
}

const byAge = oldestFirst(({ metadata }) => metadata.uid ?? '');

export function isOlder(a: KubeObject, b: KubeObject): boolean {
  return byAge(a, b) < 0;
}
