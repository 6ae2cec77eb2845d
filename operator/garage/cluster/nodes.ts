/** A cluster's summaries of its GarageNodes. */
import { conditionOf } from '../../controller.js';
import type { Draft } from '../../draft.js';
import { ATTRIBUTE_REASONS, ATTRIBUTES } from '../node/claims.js';
import type { Member, Seat } from './members.js';
import { isReady } from './status.js';
import type { Survey } from './survey.js';

export const NODES_READY = 'NodesReady';

const LISTED = 5;

export interface Circumstances {
  /** Asked for, and not there yet. */
  readonly unborn: readonly string[];
  /** What may be keeping a running node out. */
  readonly cause?: string;
}

export function reportNodes(
  draft: Draft,
  members: readonly Member[],
  survey: Survey,
  { unborn, cause }: Circumstances,
): boolean {
  const whyNot = ({ name, node, strangerId, role }: Member): string => {
    const own = ['Reconciled', 'WorkloadReady']
      .map((type) => conditionOf(node, type))
      .find((each) => each?.status === 'False');
    if (strangerId) return 'it has a new identity';
    return (
      own?.message ??
      survey.errors.get(name) ??
      cause ??
      (role ? 'it is not connected' : 'it has no role yet')
    );
  };
  const lines = [
    ...members
      .filter((member) => !member.leaving && !isReady(member, survey.overview))
      .map((member) => `${member.name}: ${whyNot(member)}`),
    ...unborn.map((name) => `${name}: it is being made`),
  ];
  if (lines.length > 0)
    return draft.fail(NODES_READY, 'NodesNotReady', lines.slice(0, LISTED).join('; '));
  if (members.length === 0)
    return draft.fail(NODES_READY, 'NoNodes', 'no GarageNode names this cluster');
  return draft.pass(NODES_READY, 'AllReady', 'every node is connected and has its role');
}

export function reportVolumeAttributes(draft: Draft, seats: readonly Seat[]): void {
  const type = 'StorageVolumeAttributesReady';
  const reports = seats.flatMap(({ node }) => {
    const condition = conditionOf(node, ATTRIBUTES);
    return condition ? { ...condition, name: node.metadata.name } : [];
  });
  const worst = ATTRIBUTE_REASONS.find((reason) => reports.some((each) => each.reason === reason));
  if (!worst) return;
  const unfinished = reports.filter(({ status }) => status !== 'True').slice(0, LISTED);
  if (unfinished.length === 0) draft.pass(type, worst, 'every claim has its class');
  else
    draft.fail(
      type,
      worst,
      unfinished.map(({ name, message }) => `${name}: ${message}`).join('; '),
    );
}
