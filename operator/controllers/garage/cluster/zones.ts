import { digest } from '../../../../constructs/config/hash.js';
import { messageOf } from '../../../../crds/errors.js';
import { kinds } from '../../../../crds/kinds.js';
import type { Reader, ReconcileContext } from '../../../sdk/index.js';
import type { NodeObjects } from './members.js';

const POLL_MS = 60_000;
const RETRY_MS = 10_000;

interface Zones {
  /** The key is the name of a GarageNode. */
  readonly byName: ReadonlyMap<string, string | undefined>;
  readonly error?: string;
}

/**
 * Polls the Kubernetes Nodes that `zoneFrom` needs, since watching every Node would cost more than
 * all other watches together.
 */
export function pollZones(
  nodeObjects: readonly NodeObjects[],
  { client }: Reader,
  context: ReconcileContext,
): Zones | undefined {
  const lookups = nodeObjects.flatMap(({ node: { metadata, spec }, pod }) =>
    spec.zoneFrom && pod?.spec.nodeName
      ? {
          name: metadata.name,
          host: pod.spec.nodeName,
          label: spec.zoneFrom.nodeLabel,
          fallback: spec.zone,
        }
      : [],
  );
  if (lookups.length === 0) return undefined;
  return context.poll<Zones>({
    id: `zones ${digest(lookups)}`,
    call: () =>
      Promise.all(
        lookups.map(async ({ name, host, label, fallback }) => {
          const labels = (await client.get(kinds.Node, { name: host }))?.metadata.labels;
          return [name, labels && (labels[label]?.length ? labels[label] : fallback)] as const;
        }),
      ).then(
        (entries) => ({ byName: new Map(entries) }),
        (error: unknown) => ({
          byName: new Map(),
          error: `zoneFrom cannot read a Node: ${messageOf(error)}`,
        }),
      ),
    nextInMs: ({ error }) => (error ? RETRY_MS : POLL_MS),
  });
}
