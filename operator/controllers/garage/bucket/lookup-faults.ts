/**
 * Recognizes two ways in which the lookup of a single bucket can keep failing in a Garage that is
 * otherwise healthy. Each has a condition, which names the repair that is known to help.
 */
import { clusterAnnotations } from '../../../../crds/garage/index.js';
import { conditionOf } from '../../../sdk/index.js';
import { AdminError, NoAnswerError } from '../admin/api.js';
import { ConditionError } from '../connection.js';
import type { BucketPlanBuilder, BucketState } from './types.js';

const FAILURES_TO_REPORT = 3;

const FAULTS = [
  {
    type: 'BucketLookupStuck',
    reason: 'AdminAPITimeout',
    problem: 'keeps timing out',
    repair: 'Aliases',
    matches: (error: unknown) => error instanceof NoAnswerError && error.timedOut,
  },
  {
    type: 'BucketMetadataDegraded',
    reason: 'MetadataDecodeError',
    problem: 'keeps finding an entry that Garage cannot decode',
    repair: 'Tables',
    matches: (error: unknown) =>
      error instanceof AdminError && /unable to decode entry/i.test(error.message),
  },
];

class LookupError extends ConditionError {
  constructor(
    readonly fault: (typeof FAULTS)[number],
    message: string,
  ) {
    super('GarageUnavailable', message);
  }
}

/** For the `.catch` of a lookup. It throws the error again, marked if it is one of the two faults. */
export function rethrowLookupError(error: Error): never {
  const fault = FAULTS.find(({ matches }) => matches(error));
  throw fault ? new LookupError(fault, error.message) : error;
}

export function reportLookupFaults(
  builder: BucketPlanBuilder,
  state: BucketState | ConditionError,
): void {
  const { resource } = builder;
  if (!(state instanceof ConditionError)) {
    builder.status.lookupFailures = undefined;
    for (const { type } of FAULTS.filter((each) => conditionOf(resource, each.type)))
      builder.markFalse(type, 'LookupSucceeded', 'Garage answers for this bucket');
  }
  if (!(state instanceof LookupError)) return;

  // The count stops at the limit, because every change of the status starts another lookup at once.
  const failures = Math.min((resource.status?.lookupFailures ?? 0) + 1, FAILURES_TO_REPORT);
  builder.status.lookupFailures = failures;
  if (failures < FAILURES_TO_REPORT) return;
  const { type, reason, problem, repair } = state.fault;
  const message = `the lookup of this bucket ${problem}; annotate the GarageCluster with ${clusterAnnotations.triggerRepair.key}=${repair}`;
  if (builder.changesCondition(type, reason, message))
    builder.recordEvent('Warning', type, message);
  builder.markTrue(type, reason, message);
}
