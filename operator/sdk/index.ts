/**
 * All that a controller may use outside its own family. The contract is in `controller.ts`, and most
 * plans are put together with the builder in `plan-builder.ts`.
 */

export { appliedHashOf, manifestHashOf } from '../children/manifest.js';
export { mask } from '../children/mask.js';
export { needsReplacing } from '../children/pending-changes.js';
export { backoffMs } from '../kube/backoff.js';
export type { ApiClient } from '../kube/client.js';
export { ClusterUnavailableError } from '../kube/cluster.js';
export { definitionProblem } from '../kube/definitions.js';
export { ApiError, hasStatus } from '../kube/errors.js';
export { MultiMap } from '../kube/multi-map.js';
export { readOrMakeKey } from '../kube/secrets.js';
export type { ApiResponse } from '../kube/transport.js';
export {
  conditionOf,
  type ConditionUpdate,
  falseCondition,
  invalidSpec,
  RECONCILED,
  trueCondition,
  unknownCondition,
} from './conditions.js';
export type {
  Action,
  ActionResult,
  Children,
  Controller,
  ControllerContext,
  DeletionContext,
  DeletionPlan,
  EventRecord,
  Ownership,
  Plan,
  Poll,
  Reader,
  ReconcileContext,
} from './controller.js';
export { getDirectly, getThroughProxy } from './http.js';
export { credentialsIn, generatedKeyOf, getEach } from './inputs.js';
export {
  type Database,
  ensureCleanupPolicy,
  protectReplaced,
  requireSkip,
  writeMariaDbObjects,
} from './mariadb.js';
export { PASS_BUCKETS, PREFIX } from './metrics.js';
export { unreadyState, writeAndAwait } from './neighbours.js';
export { PlanBuilder } from './plan-builder.js';
export { soonest, timestamp } from './time.js';
export { type Claim, compareClaimSize, growClaim, isBound } from './workloads/claims.js';
export { type Advice, diagnose, faultOf, wasEvicted } from './workloads/diagnosis.js';
export type {
  ContainerStatus,
  DaemonSet,
  DataObject,
  Deployment,
  Job,
  Pod,
  PodSpec,
  Reporting,
  StatusCondition,
} from './workloads/objects.js';
export { withEvictionReason } from './workloads/eviction.js';
export {
  diagnoseJob,
  faultOfJob,
  type JobObservation,
  mayBeWorking,
  observePodRefusals,
} from './workloads/jobs.js';
export { podRefusalPoll } from './workloads/pod-refusal.js';
export { describeRollout, healthOfRollout, isUpToDate, POD_REFUSED } from './workloads/rollout.js';
export {
  byRecency,
  hasEnded,
  isControlledBy,
  isOfKind,
  isRolledOut,
  isTrue,
  type JobResult,
  reported,
  resultOf,
  successOf,
  uses,
} from './workloads/state.js';
