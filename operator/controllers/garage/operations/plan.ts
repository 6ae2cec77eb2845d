/**
 * Plans the operations that a resource's annotations request, one at a time. A request waits until
 * Garage can be called, is then started by the action of `attempt.ts`, and ends in the pass that
 * reports its result. Its annotation is then removed, unless a manifest would put it back.
 */
import type { Annotation, LastOperation } from '../../../../crds/garage/index.js';
import type { Kind } from '../../../../crds/kinds.js';
import { PAUSE_ANNOTATION, type Resource, type ResourceStatus } from '../../../../crds/object.js';
import { conditionOf, type PlanBuilder } from '../../../sdk/index.js';
import type { ActionResults } from '../common.js';
import { actionIdOf, attemptAction, type Result } from './attempt.js';
import type { Operation, Target } from './operation.js';
import { encodeRecords, OPERATIONS_ANNOTATION, recordsOf, type RequestRecord } from './records.js';

const PENDING = 'OperationPending';
const LONGEST_MESSAGE = 2048;

const INTERRUPTED: Result = {
  outcome: 'Unknown',
  message: 'the operator stopped before it had recorded the answer of Garage',
};

type Builder = PlanBuilder<Resource<unknown, ResourceStatus & { lastOperation?: LastOperation }>>;

/** Why there is no target. A request then waits, or is refused if there never will be one. */
export type NoTarget = { readonly waitingFor: string } | { readonly refusal: string };

export interface OperationsContext<T extends Target> {
  readonly kind: Kind;
  /** Requests that are made together run in this order. */
  readonly operations: readonly Operation<T>[];
  readonly target: T | NoTarget;
  readonly results: ActionResults;
  readonly now: Date;
}

export interface EndedRequest extends Result {
  readonly record: RequestRecord;
}

/** Returns the request whose result this plan reports, if there is one. */
export function planOperations<T extends Target>(
  builder: Builder,
  context: OperationsContext<T>,
): EndedRequest | undefined {
  const { resource } = builder;
  const records = recordsOf(resource);
  const states = context.operations.map((operation) => {
    const request = requestOf(resource, operation, context.now);
    const record = records[operation.annotation.name];
    const isRecorded = record?.value === request?.value && record?.option === request?.option;
    return { operation, request, record, isRecorded };
  });
  if (conditionOf(resource, PENDING)) builder.markFalse(PENDING, 'Idle', 'no request is waiting');

  const started = states.find(({ record }) => record && !record.ended);
  if (started?.record) {
    const { operation, record, isRecorded } = started;
    const { value, error } = context.results.get(actionIdOf(operation)) ?? {};
    const notSent: Result = { outcome: 'Failed', message: `it was not sent: ${error ?? ''}` };
    const result = (value as Result | undefined) ?? (error ? notSent : INTERRUPTED);
    if (isRecorded) consume(builder, operation, record);
    else setEnded(builder, operation.annotation, undefined);
    return report(builder, { ...result, record });
  }
  const withdrawn = states.find(({ record, isRecorded }) => record && !isRecorded);
  if (withdrawn) {
    setEnded(builder, withdrawn.operation.annotation, undefined);
    return undefined;
  }
  for (const { operation, request } of states) if (!request) reportLoneOption(builder, operation);
  const next = states.find(({ request, record }) => request && !record);
  return next?.request && start(builder, next.operation, next.request, context);
}

/** An option that was forgotten would otherwise change what a much later request does, unseen. */
function reportLoneOption<T extends Target>(
  builder: Builder,
  { annotation, option }: Operation<T>,
): void {
  if (!option?.valueIn(builder.resource)) return;
  const message = `${option.key} does nothing alone, and will apply to the next ${annotation.key}; remove it unless you want that`;
  builder.markTrue(PENDING, 'Waiting', message);
}

/** Returns what the resource asks of this operation. The value `false` asks for nothing. */
function requestOf<T extends Target>(
  resource: Resource,
  { type, annotation, option, showsValue }: Operation<T>,
  now: Date,
): RequestRecord | undefined {
  const { annotations = {} } = resource.metadata;
  const [text, value] = [annotations[annotation.key], annotation.valueIn(resource)];
  if (text === undefined || value === false) return undefined;
  return {
    type: showsValue && typeof value === 'string' ? `${type}:${value}` : type,
    value: text,
    option: option && annotations[option.key],
    startedAt: now.toISOString(),
  };
}

function faultOf<T extends Target>(
  resource: Resource,
  { annotation, option }: Operation<T>,
): string | undefined {
  const faulty = [annotation, option].find((each) => each?.faultIn(resource));
  return faulty && `${faulty.key}: ${faulty.faultIn(resource) ?? ''}`;
}

function start<T extends Target>(
  builder: Builder,
  operation: Operation<T>,
  record: RequestRecord,
  { kind, target, results }: OperationsContext<T>,
): EndedRequest | undefined {
  const { resource } = builder;
  const { key } = operation.annotation;
  // A request that can never run stays on the resource, where the user can see and correct it.
  const refuse = (message: string) => {
    setEnded(builder, operation.annotation, record);
    return report(builder, { outcome: 'Refused', message, record });
  };
  const fault = faultOf(resource, operation);
  if (fault) return refuse(fault);
  if ('refusal' in target) return refuse(`${key}: ${target.refusal}`);
  if ('waitingFor' in target) {
    builder.markTrue(PENDING, 'Waiting', `${key} waits: ${target.waitingFor}`);
    return undefined;
  }
  const error = results.get(actionIdOf(operation))?.error;
  if (resource.metadata.annotations?.[PAUSE_ANNOTATION] === 'true')
    builder.markTrue(PENDING, 'Waiting', `${key} waits: the resource is paused`);
  else if (error) builder.markTrue(PENDING, 'Retrying', `${key} has not been sent: ${error}`);
  else builder.markTrue(PENDING, 'Running', `${key} is being carried out`);
  builder.actions.push(attemptAction({ kind, resource, operation, record, target }));
  return undefined;
}

/** Keeps a request that has ended from being taken up again. Without a record, it is forgotten. */
function setEnded(builder: Builder, { name }: Annotation, record: RequestRecord | undefined): void {
  builder.annotations[OPERATIONS_ANNOTATION] = encodeRecords({
    ...recordsOf(builder.resource),
    [name]: record && { ...record, ended: true },
  });
}

/** Removes the annotations of a request that has run, except for those that a manifest declares. */
function consume<T extends Target>(
  builder: Builder,
  { annotation, option }: Operation<T>,
  record: RequestRecord,
): void {
  const { declared = [] } = record;
  const stays = declared.includes(annotation.key);
  setEnded(builder, annotation, stays ? record : undefined);
  if (stays) return;
  builder.annotations[annotation.key] = null;
  if (option && !declared.includes(option.key)) builder.annotations[option.key] = null;
}

function report(builder: Builder, ended: EndedRequest): EndedRequest | undefined {
  const { outcome, record } = ended;
  const { type, startedAt: triggeredAt } = record;
  // The status is stored before the annotations, and the operator may have stopped between the two.
  const stored = builder.resource.status?.lastOperation;
  if (stored?.triggeredAt === triggeredAt && stored.type === type) return undefined;

  const succeeded = outcome === 'Succeeded';
  const advice = outcome === 'Unknown' ? '; it may have been done, and is not repeated' : '';
  const message = ended.message.slice(0, LONGEST_MESSAGE) + advice;
  builder.status.lastOperation = {
    type,
    triggeredAt,
    succeeded,
    outcome,
    ...(succeeded ? { message } : { error: message }),
  } satisfies LastOperation;
  builder.recordEvent(
    succeeded ? 'Normal' : 'Warning',
    `Operation${outcome}`,
    `${type}: ${message}`,
  );
  return ended;
}
