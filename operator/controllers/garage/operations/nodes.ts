/** The operations that each node carries out for itself. Both a cluster and a GarageNode offer them. */
import { messageOf } from '../../../../crds/errors.js';
import { clusterAnnotations } from '../../../../crds/garage/index.js';
import { AdminError, NoAnswerError } from '../admin/api.js';
import type { BlockError } from '../admin/types.js';
import { type Operation, RefusalError, type Target } from './operation.js';

export interface NodesTarget extends Target {
  /** The nodes to act on. An id may be `self`. */
  readonly nodes: readonly { readonly id: string; readonly name: string }[];
}

/** Tries every node even if some fail, and then names those that did. */
async function onEachNode<T>(
  { nodes }: NodesTarget,
  call: (id: string) => Promise<T>,
): Promise<T[]> {
  if (nodes.length === 0) throw new RefusalError('Garage has no node to do this on');
  const answers = await Promise.allSettled(nodes.map(({ id }) => call(id)));
  const done = answers.flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : []));
  const failures = answers.flatMap((answer, index) =>
    answer.status === 'rejected' ? { ...nodes[index], error: answer.reason as unknown } : [],
  );
  if (failures.length === 0) return done;
  const causes = failures.map(({ name = '', error }) => `${name}: ${messageOf(error)}`);
  const message = `done on ${done.length} of ${nodes.length} nodes; ${causes.join('; ')}`;
  const isUnknown = failures.every(({ error }) => error instanceof NoAnswerError);
  throw isUnknown ? new NoAnswerError(message) : new AdminError(message);
}

function namesOf({ nodes }: NodesTarget): string {
  return nodes.map(({ name }) => name).join(', ');
}

function launchRepair(target: NodesTarget, repairType: string | object): Promise<unknown> {
  return onEachNode(target, (id) => target.api.on(id, 'LaunchRepairOperation', { repairType }));
}

const snapshot: Operation<NodesTarget, boolean> = {
  type: 'Snapshot',
  annotation: clusterAnnotations.triggerSnapshot,
  async run(target) {
    await onEachNode(target, (id) => target.api.on(id, 'CreateMetadataSnapshot', {}));
    return `a snapshot of the metadata was written on ${namesOf(target)}`;
  },
};

const repair: Operation<NodesTarget, string> = {
  type: 'Repair',
  annotation: clusterAnnotations.triggerRepair,
  showsValue: true,
  async run(target, value) {
    await launchRepair(target, value.charAt(0).toLowerCase() + value.slice(1));
    return `the repair was started on ${namesOf(target)}`;
  },
};

const scrub: Operation<NodesTarget, string> = {
  type: 'Scrub',
  annotation: clusterAnnotations.scrubCommand,
  showsValue: true,
  async run(target, command) {
    await launchRepair(target, { scrub: command });
    return `the command was given to the scrub worker of ${namesOf(target)}`;
  },
};

const retryBlockResync: Operation<NodesTarget, boolean | string[]> = {
  type: 'RetryBlockResync',
  annotation: clusterAnnotations.retryBlockResync,
  async run(target, wanted) {
    const { api } = target;
    const retried = await onEachNode(target, async (id) => {
      // A node refuses the whole call if one of the blocks has not failed on it.
      const blockHashes = (await api.on<BlockError[]>(id, 'ListBlockErrors'))
        .map(({ blockHash }) => blockHash)
        .filter((hash) => !Array.isArray(wanted) || wanted.includes(hash));
      if (blockHashes.length > 0)
        await api.on(
          id,
          'RetryBlockResync',
          Array.isArray(wanted) ? { blockHashes } : { all: true },
        );
      return blockHashes;
    });
    return `blocks that had failed to resync and were queued again: ${new Set(retried.flat()).size}`;
  },
};

export const NODE_OPERATIONS: readonly Operation<NodesTarget>[] = [
  snapshot,
  repair,
  scrub,
  retryBlockResync,
];
