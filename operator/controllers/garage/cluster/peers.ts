/**
 * Connects a cluster's nodes to each other. Garage remembers its peers by address, and every new
 * pod has a new address, so `plan.ts` checks the connections in each pass.
 */
import { socketOf } from '../../../../constructs/garage/public-address.js';
import type { Action } from '../../../sdk/index.js';
import { type AdminApi, AdminError } from '../admin/api.js';
import { action } from '../common.js';
import { listenerOf } from '../pods.js';
import type { Member } from './members.js';
import { upIdsOf } from './report.js';

export interface PeerAddress {
  readonly id: string;
  readonly socket: string;
}

export function addressOf({ node, pod, report, id }: Member): PeerAddress | undefined {
  const { external } = node.spec;
  if (external)
    return {
      id: node.spec.nodeId?.toLowerCase() ?? id ?? '',
      socket: socketOf(external.address, external.port),
    };
  const socket = pod && listenerOf(pod, 'rpc');
  return report && socket ? { id: report.id, socket } : undefined;
}

/** Returns an action for each running node that does not reach all the others. */
export function connectPeers(
  members: readonly Member[],
  mayDial: (member: Member) => boolean,
): Action[] {
  const addresses = members.filter(mayDial).flatMap((member) => addressOf(member) ?? []);
  return members.flatMap(({ name, api, report }) => {
    if (!api || !report) return [];
    const reached = upIdsOf(report);
    const missing = addresses.filter(({ id }) => id !== report.id && !reached.has(id));
    if (missing.length === 0) return [];
    return action(`connect ${name}`, () => connectTo(name, api, missing));
  });
}

/** @throws AdminError unless the node, which messages call `name`, reaches every address. */
export async function connectTo(
  name: string,
  api: AdminApi,
  addresses: readonly PeerAddress[],
): Promise<void> {
  const peers = addresses.map(({ id, socket }) => `${id}@${socket}`);
  const answers = await api.post<{ error?: string | null }[]>('ConnectClusterNodes', peers);
  // Garage puts two lines of general advice before the cause.
  const errors = answers.flatMap(({ error }, index) =>
    error ? `${addresses[index]?.socket ?? ''}: ${error.split('\n').at(-1) ?? ''}` : [],
  );
  if (errors.length > 0) throw new AdminError(`${name} cannot connect to ${errors.join('; ')}`);
}

/** Whether the pods that answer all reach each other, and agree on the layout. */
export function areAllConnected(members: readonly Member[]): boolean {
  const nodeReports = members.flatMap(({ report }) => report ?? []);
  return nodeReports.every((report) => {
    const reached = upIdsOf(report);
    return nodeReports.every(
      ({ id, layoutVersion }) => reached.has(id) && layoutVersion === report.layoutVersion,
    );
  });
}
