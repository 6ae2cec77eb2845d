/**
 * The action that carries out one request. It writes a record of the request to the resource and then
 * calls Garage at once, so a crash can lose Garage's answer but can never cause a second call. A plan
 * cannot write that record, because the loop may skip the actions of a plan that it has stored.
 */
import { messageOf } from '../../../../crds/errors.js';
import type { OperationOutcome } from '../../../../crds/garage/index.js';
import type { Kind } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';
import { type Action, type ApiClient, hasStatus } from '../../../sdk/index.js';
import { NoAnswerError } from '../admin/api.js';
import { type Operation, RefusalError, type Target } from './operation.js';
import {
  encodeRecords,
  isDeclared,
  OPERATIONS_ANNOTATION,
  recordsOf,
  type RequestRecord,
} from './records.js';

export interface Result {
  readonly outcome: OperationOutcome;
  readonly message: string;
}

interface Attempt<T extends Target> {
  readonly kind: Kind;
  readonly resource: KubeObject;
  readonly operation: Operation<T>;
  readonly record: RequestRecord;
  readonly target: T;
}

export function actionIdOf({ annotation }: Pick<Operation<Target>, 'annotation'>): string {
  return `run ${annotation.name}`;
}

/** The value of the action is a {@link Result}. It has none if the request has not been sent. */
export function attemptAction<T extends Target>(attempt: Attempt<T>): Action {
  const { resource, operation, target } = attempt;
  return {
    id: actionIdOf(operation),
    async run(client): Promise<Result | undefined> {
      // A request is not used up on a Garage that cannot be reached.
      await target.api.ping();
      if (!(await writeRecord(client, attempt))) return undefined;
      try {
        const message = await operation.run(target, operation.annotation.valueIn(resource));
        return { outcome: 'Succeeded', message };
      } catch (error) {
        return { outcome: outcomeOf(error), message: messageOf(error) };
      }
    },
  };
}

/** Resolves to false if the resource has changed, in which case the request may have been withdrawn. */
async function writeRecord<T extends Target>(
  client: ApiClient,
  { kind, resource, operation, record }: Attempt<T>,
): Promise<boolean> {
  const live = await client.get(kind, resource.metadata);
  const keys = [operation.annotation, operation.option].flatMap((each) => each?.key ?? []);
  const isSame = (key: string) =>
    live?.metadata.annotations?.[key] === resource.metadata.annotations?.[key];
  if (!live || live.metadata.uid !== resource.metadata.uid) return false;
  if (![OPERATIONS_ANNOTATION, ...keys].every(isSame)) return false;

  const declared = keys.filter((key) => isDeclared(live, key));
  const records = encodeRecords({
    ...recordsOf(live),
    [operation.annotation.name]: { ...record, declared },
  });
  try {
    await client.patch(kind, live, {
      metadata: { annotations: { [OPERATIONS_ANNOTATION]: records } },
    });
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return false;
    throw error;
  }
}

function outcomeOf(error: unknown): OperationOutcome {
  if (error instanceof RefusalError) return 'Refused';
  return error instanceof NoAnswerError ? 'Unknown' : 'Failed';
}
