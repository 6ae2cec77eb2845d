/**
 * The phases of a factor migration. Each looks at the nodes and returns the fields of the status
 * that change: either the next phase, or what it waits for. The StatefulSets follow the phase through
 * `constructs/garage/layout-purge.ts`.
 */
import {
  clusterAnnotations,
  type Evidence,
  type FactorMigrationStatus,
  type GarageClusterResource,
} from '../../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../../sdk/index.js';
import { action } from '../../common.js';
import { type LayoutContext, type Member, namesOf } from '../members.js';
import { areAllConnected } from '../peers.js';
import { deletePod, type RolloutState } from '../rollout.js';
import { verifyLayout } from '../verification/layout.js';
import { refusalOf, whyNotSteady } from './request.js';

export interface MigrationInput {
  readonly builder: PlanBuilder<GarageClusterResource>;
  /** The cluster with its effective spec. */
  readonly cluster: GarageClusterResource;
  readonly members: readonly Member[];
  readonly rollout: RolloutState;
  /** It is absent if no node answers. */
  readonly context?: LayoutContext;
  readonly now: Date;
}

type Phase = (input: MigrationInput, migration: FactorMigrationStatus) => FactorMigrationStatus;

const NO_ANSWER = { message: 'no node answers' };

function waitFor(members: readonly Member[], what: string): FactorMigrationStatus {
  const causes = members.flatMap(({ name, node }) => {
    const workload = conditionOf(node, 'WorkloadReady');
    return workload?.status === 'False' ? `; ${name}: ${workload.message}` : [];
  });
  return { message: `${namesOf(members)} must ${what}${causes[0] ?? ''}` };
}

/**
 * The pods first restart one at a time with an init container that changes nothing. An image that
 * cannot be pulled, or a volume that cannot be written, then costs one node and not all.
 */
const validate: Phase = ({ context, rollout }, migration) => {
  if (!context) return NO_ANSWER;
  const refusal = refusalOf(context, migration);
  if (refusal) return { phase: 'Failed', message: `it is refused: ${refusal}` };
  const untried = [...rollout.pending, ...rollout.outdated];
  const silent = context.members.filter(({ report }) => !report);
  if (untried.length + silent.length > 0)
    return waitFor(silent.length > 0 ? silent : untried, 'restart with the init container');
  const cause = whyNotSteady(context);
  return cause ? { message: cause } : { phase: 'ScalingDown', message: 'all pods are stopping' };
};

function mayRun({ pod, workload }: Member): boolean {
  if (pod ?? !workload) return pod !== undefined;
  const { spec, status, metadata } = workload;
  return spec.replicas !== 0 || status?.observedGeneration !== metadata.generation;
}

const scaleDown: Phase = ({ members }) => {
  const running = members.filter(mayRun);
  return running.length > 0
    ? { message: `${namesOf(running)} must stop` }
    : { phase: 'Purging', message: 'all pods are starting' };
};

const purge: Phase = ({ builder, members, rollout }, { aborting, fromFactor }) => {
  // The node controller may have started a pod from the previous phase's template.
  for (const { pod } of rollout.outdated.filter((each) => !each.pod.metadata.deletionTimestamp))
    builder.actions.push(
      action(`replace ${pod.metadata.name}`, (client) => deletePod(client, pod)),
    );
  const stale = [...rollout.pending, ...rollout.outdated].map(({ name }) => name);
  const waiting = members.filter(
    ({ name, report }) =>
      stale.includes(name) || !report || (!aborting && report.layoutVersion > 0),
  );
  if (waiting.length > 0)
    return waitFor(waiting, aborting ? 'start with the old layout' : 'start without a layout');
  return aborting
    ? { phase: 'Failed', message: `it was aborted, and the factor is ${String(fromFactor)} again` }
    : { phase: 'Verifying', message: 'the nodes are meeting' };
};

const verifyIdentities: Phase = ({ members }) => {
  const changed = members.filter(({ unexpectedId }) => unexpectedId);
  if (changed.length > 0)
    return {
      message: `${namesOf(changed)} came back with a new identity; restore its volume, or abort`,
    };
  const silent = members.filter(({ report, frozen }) => !report || frozen);
  if (silent.length > 0) return waitFor(silent, 'answer, and not be suspended');
  return areAllConnected(members)
    ? { phase: 'RebuildingLayout', message: 'the new layout is being applied' }
    : { message: 'the nodes have yet to meet' };
};

/**
 * The new layout is applied like any first layout. It places the partitions anew and knows nothing
 * of the old one, so until the tables are synced a node could deny that an object exists.
 */
const converge: Phase = ({ builder, context }, migration) => {
  if (!context) return NO_ANSWER;
  if (context.overview.layout.version === 0) {
    const { layoutDiagnosis: cause } = builder.status;
    return { message: typeof cause === 'string' ? cause : 'the new layout is being applied' };
  }
  // A node that has not heard of the layout would end its table sync without sending anything.
  if (migration.phase === 'RebuildingLayout' && !areAllConnected(context.members))
    return { evidence: undefined, message: 'the nodes have yet to agree on the new layout' };
  const { evidence, message, fault } = verifyLayout(context, migration.purgeId, migration.evidence);
  if (evidence?.phase === 'Verified')
    return { phase: 'Completed', evidence: undefined, message: 'every block has all its copies' };
  const hasTables = evidence && evidence.phase !== 'SyncingMetadata';
  return {
    ...(hasTables && { phase: 'Converging' }),
    evidence,
    message: fault ? explain(fault, evidence) : message,
  };
};

function explain(fault: string, evidence: Evidence | undefined): string {
  if (evidence?.phase !== 'Settling') return fault;
  return `${fault}; the old nodes hand blocks over after ten minutes, but one of an upload that the stop cut off never comes; if "garage block info" shows such an upload, use ${clusterAnnotations.purgeBlocks.name}`;
}

export const PHASES: Partial<Record<string, Phase>> = {
  Validating: validate,
  ScalingDown: scaleDown,
  Purging: purge,
  Verifying: verifyIdentities,
  RebuildingLayout: converge,
  Converging: converge,
};
