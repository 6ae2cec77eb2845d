/** Turns what `snapshot.ts` has read into the text that `status` prints. */
import { type GlanceResource, storeIdOf } from '../../../../crds/glance/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { idOf, type KubeObject, type Resource } from '../../../../crds/object.js';
import { printable, valueAt } from '../../../../crds/schema/path.js';
import {
  conditionOf,
  type Deployment,
  isOfKind,
  isTrue,
  type Job,
  mask,
  type Pod,
  reported,
  resultOf,
} from '../../../sdk/index.js';
import { nextStep } from './next-step.js';
import { type Observed, timeOf } from './snapshot.js';

type Row = readonly string[];

const MOST_WARNINGS = 5;

/** A status from before the latest edit says nothing about it, so it does not count. */
export function isReady(glance: GlanceResource): boolean {
  return isTrue(glance, 'Ready') && !glance.metadata.deletionTimestamp;
}

export function describeGlance(observed: Observed): string {
  const { glance, children, pods, events, failures, now } = observed;
  const age = (time: string | undefined) => ageOf(time, now);
  const conditions = (glance.status?.conditions ?? [])
    .filter(({ type }) => !['Ready', 'Reconciling', 'Stalled'].includes(type))
    .map(({ type, status, reason, message, lastTransitionTime, observedGeneration }) => [
      type,
      status + (observedGeneration === glance.metadata.generation ? '' : ' (older spec)'),
      reason,
      age(lastTransitionTime),
      status === 'True' ? '' : message,
    ]);
  const warnings = events
    .filter(({ type }) => type === 'Warning')
    .slice(-MOST_WARNINGS)
    .map((event) => {
      const { involvedObject: about, reason = '', message = '' } = event;
      return [`${about.kind}/${about.name}`, reason, age(timeOf(event)), message];
    });
  const rowOf = (object: KubeObject) => [
    `${object.kind}/${object.metadata.name}`,
    age(object.metadata.creationTimestamp),
    object.metadata.deletionTimestamp ? 'being deleted' : stateOf(object),
  ];
  return [
    [headline(glance, now), ...facts(glance)],
    table(['CONDITION', 'STATUS', 'REASON', 'AGE', 'MESSAGE'], conditions),
    table(['STORE', 'TYPE', 'BACKEND', 'IMAGES', 'SIZE', 'STATE'], storesOf(observed)),
    table(['CHILD', 'AGE', 'STATE'], [...children, ...pods].map(rowOf)),
    table(['WARNING ABOUT', 'REASON', 'AGE', 'MESSAGE'], warnings),
    failures.map((failure) => `Could not read ${failure}`),
    nextStep(observed),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => printable(mask(line))).join('\n'))
    .join('\n\n');
}

function headline(glance: GlanceResource, now: Date): string {
  const title = idOf(glance);
  const [first] = glance.status?.conditions ?? [];
  if (glance.metadata.deletionTimestamp) return `${title} is being deleted.`;
  if (!first || glance.status?.observedGeneration !== glance.metadata.generation)
    return `${title} has a spec that the operator has not seen yet.`;
  const duration = ageOf(first.lastTransitionTime, now);
  if (isReady(glance)) return `${title} has been Ready for ${duration}.`;
  return `${title} is not Ready. It has been ${first.type} for ${duration}: ${first.reason}.`;
}

function facts({ spec, status = {} }: GlanceResource): string[] {
  const { installedRelease = 'none installed yet', targetRelease, upgradePhase, endpoint } = status;
  const upgrade = upgradePhase ? `, upgrading to ${targetRelease ?? '?'} (${upgradePhase})` : '';
  return [
    `Release:  ${installedRelease}${upgrade}`,
    ...(endpoint ? [`Endpoint: ${endpoint}`] : []),
    ...(spec.targetClusterRef ? [`Cluster:  ${spec.targetClusterRef.name}`] : []),
  ];
}

/** A store that holds images is listed even if it has no backend, since they cannot be read. */
function storesOf({ glance, backends }: Observed): Row[] {
  const { usage } = glance.status ?? {};
  const counts = (id: string) => {
    const { images = 0, bytes = 0 } = usage?.stores?.find((store) => store.id === id) ?? {};
    return usage?.stores ? [String(images), sizeOf(bytes)] : ['-', '-'];
  };
  const ids = backends.map(storeIdOf);
  return [
    ...backends.map((backend) => [
      storeIdOf(backend) + (backend.spec.isDefault ? ' (default)' : ''),
      backend.spec.type,
      backend.metadata.name,
      ...counts(storeIdOf(backend)),
      readinessOf(backend),
    ]),
    ...(usage?.stores ?? [])
      .filter(({ id }) => !ids.includes(id))
      .map(({ id }) => [id, '-', '-', ...counts(id), 'has no GlanceBackend']),
  ];
}

function readinessOf(resource: Resource): string {
  const ready = conditionOf(resource, 'Ready');
  return ready?.status === 'True' ? 'Ready' : (ready?.message ?? 'has no status yet');
}

function stateOf(child: KubeObject): string {
  if (isOfKind(child, kinds.Deployment)) {
    const { spec, status: { readyReplicas = 0, updatedReplicas = 0 } = {} } = child as Deployment;
    return `${readyReplicas} of ${spec.replicas} ready, ${updatedReplicas} up to date`;
  }
  if (isOfKind(child, kinds.Job)) {
    const result = resultOf(child as Job);
    if (!result) return 'not finished';
    return result.succeeded ? 'complete' : 'failed';
  }
  if (isOfKind(child, kinds.CronJob))
    return valueAt(child, ['spec', 'suspend']) ? 'suspended' : 'scheduled';
  if (isOfKind(child, kinds.Pod)) return stateOfPod(child as Pod);
  const ready = reported(child, 'Ready');
  if (ready) return ready.status === 'True' ? 'Ready' : `not Ready: ${ready.message ?? ''}`;
  const phase = valueAt(child, ['status', 'phase']);
  return typeof phase === 'string' ? phase : '';
}

function stateOfPod(pod: Pod): string {
  const { initContainerStatuses = [], containerStatuses = [], reason, phase } = pod.status ?? {};
  const waiting = [...initContainerStatuses, ...containerStatuses]
    .map(({ state }) => state?.waiting?.reason)
    .find(Boolean);
  const state = reason ?? waiting ?? phase ?? 'Pending';
  return state === 'Running' && !isTrue(pod, 'Ready') ? 'Running, not ready' : state;
}

function table(header: Row, rows: readonly Row[]): string[] {
  if (rows.length === 0) return [];
  const all = [header, ...rows];
  const widths = header.map((_, at) => Math.max(...all.map((row) => row[at]?.length ?? 0)));
  return all.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

function ageOf(time: string | undefined, now: Date): string {
  const seconds = Math.max(0, (now.getTime() - Date.parse(time ?? '')) / 1000);
  if (Number.isNaN(seconds)) return '-';
  const units = Object.entries({ d: 86_400, h: 3600, m: 60 });
  const [unit, length] = units.find(([, each]) => seconds >= 2 * each) ?? ['s', 1];
  return `${Math.floor(seconds / length)}${unit}`;
}

function sizeOf(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return power === 0
    ? `${bytes} B`
    : `${(bytes / 1024 ** power).toFixed(1)} ${' KMGTP'.charAt(power)}iB`;
}
