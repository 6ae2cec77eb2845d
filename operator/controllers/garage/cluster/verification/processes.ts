/**
 * Tells whether a Garage process has been restarted since a verification saw it. Garage does not
 * notice that a disk has come back empty, so nothing that was verified holds after a restart.
 */
import { CONTAINER_NAME } from '../../../../../crds/garage/index.js';
import type { NodeObjects } from '../members.js';

type Processes = Readonly<Record<string, string>>;

function processOf({ pod }: NodeObjects): string {
  const status = pod?.status?.containerStatuses?.find(({ name }) => name === CONTAINER_NAME);
  return `${pod?.metadata.uid ?? ''}/${status?.restartCount ?? 0}`;
}

export function processesOf(nodes: readonly NodeObjects[]): Processes {
  return Object.fromEntries(nodes.map((each) => [each.node.metadata.name, processOf(each)]));
}

/** Returns the names of the recorded GarageNodes that now run another process, or none. */
export function restartedSince(recorded: Processes, nodes: readonly NodeObjects[]): string[] {
  const current = processesOf(nodes);
  return Object.keys(recorded).filter((name) => recorded[name] !== current[name]);
}
