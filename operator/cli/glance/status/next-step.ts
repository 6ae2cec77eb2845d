/** Chooses the one thing that `status` tells its reader to do next. */
import { COMPONENT_LABEL } from '../../../../constructs/glance/names.js';
import { kinds } from '../../../../crds/kinds.js';
import { type Condition, PAUSE_ANNOTATION } from '../../../../crds/object.js';
import { byRecency, conditionOf, type Deployment, isOfKind, type Pod } from '../../../sdk/index.js';
import { ADVICE } from './advice.js';
import type { Observed } from './snapshot.js';

const OPERATOR_IS_SILENT =
  'If this lasts for more than a few seconds, check that the operator runs and serves this namespace.';

const FIND_OPERATOR = 'kubectl get pods -A -l app.kubernetes.io/name=glance-operator';

export function nextStep(observed: Observed): string[] {
  const { metadata, status } = observed.glance;
  const kubectl = `kubectl -n ${metadata.namespace ?? ''}`;
  if (metadata.annotations?.[PAUSE_ANNOTATION] === 'true') {
    return [
      'Next: The Glance is paused, so the operator changes nothing. Resume it when you are done.',
      `  ${kubectl} annotate glance ${metadata.name} ${PAUSE_ANNOTATION}-`,
    ];
  }
  const cause = causeOf(observed);
  const isUnseen = metadata.deletionTimestamp
    ? !cause
    : status?.observedGeneration !== metadata.generation;
  if (isUnseen) return [`Next: ${OPERATOR_IS_SILENT}`, `  ${FIND_OPERATOR}`];
  if (!cause) return [`Next: ${adviceWithoutCause(observed)}`];

  const fault = conditionOf(observed.glance, 'Stalled')?.reason;
  const advice = ADVICE.get(fault ?? '') ?? ADVICE.get(cause.reason) ?? 'Act on the message above.';
  return [
    ...impactOf(observed),
    `Cause: ${cause.type}: ${cause.message}`,
    `Next: ${advice}`,
    ...(fault ? logCommand(observed.pods, cause, kubectl) : []),
  ];
}

/** The messages of `Stalled` and `Ready` start with the condition that they repeat. */
function causeOf({ glance }: Observed): Condition | undefined {
  const summary = conditionOf(glance, 'Stalled') ?? conditionOf(glance, 'Ready');
  return conditionOf(glance, summary?.message.split(': ')[0] ?? '');
}

/** Some conditions and counts deserve attention although they do not affect `Ready`. */
function adviceWithoutCause({ glance }: Observed): string {
  if (conditionOf(glance, 'Ready')?.status !== 'True') return 'Wait for the operator to go on.';
  const unreadable = glance.status?.usage?.imagesWithoutStore;
  if (unreadable)
    return `Restore the missing GlanceBackends. Images that have no store: ${unreadable}.`;
  const unmet = glance.status?.conditions?.find(({ status }) => status === 'False');
  const advice = unmet && ADVICE.get(unmet.reason);
  return advice ? `${advice} See ${unmet.type}.` : 'There is nothing to do.';
}

function impactOf({ children }: Observed): string[] {
  const api = children.find((child): child is Deployment => isOfKind(child, kinds.Deployment));
  if (!api) return [];
  const ready = api.status?.readyReplicas ?? 0;
  if (ready === 0) return ['No API pod is ready, so the API is down.'];
  return [`${ready} API ${ready === 1 ? 'pod is' : 'pods are'} ready.`];
}

/** The pods whose log explains a condition, by their component label. */
const COMPONENTS: Readonly<Record<string, RegExp>> = {
  DatabaseReady: /^db-(sync|expand|migrate|contract)$/,
  DBPurgeReady: /^db-purge$/,
  DeploymentReady: /^api$/,
  InputsVerified: /^check$/,
  ServiceVerified: /^recheck$/,
};

function logCommand(pods: readonly Pod[], { type }: Condition, kubectl: string): string[] {
  const [failed] = pods
    .filter(({ metadata }) => COMPONENTS[type]?.test(metadata.labels?.[COMPONENT_LABEL] ?? ''))
    .filter(({ status }) =>
      status?.containerStatuses?.some(
        ({ ready, state, lastState }) =>
          !ready && (state?.terminated ?? lastState?.terminated)?.exitCode,
      ),
    )
    .sort(byRecency);
  if (!failed) return [];
  const isRestarted = failed.status?.containerStatuses?.some(
    ({ state, lastState }) => state?.running && lastState?.terminated,
  );
  return [`  ${kubectl} logs ${failed.metadata.name}${isRestarted ? ' --previous' : ''}`];
}
