/**
 * Finds the Kubernetes Nodes that each node-local pool selects. They are polled, like the Nodes that
 * `zoneFrom` reads, so that only a cluster with a pool causes any request for Nodes.
 */
import { digest } from '../../../../../constructs/config/hash.js';
import { namespaceOf } from '../../../../../constructs/garage/names.js';
import { messageOf } from '../../../../../crds/errors.js';
import { formatSelector, type GarageClusterResource } from '../../../../../crds/garage/index.js';
import { kinds } from '../../../../../crds/kinds.js';
import type { ApiClient, Reader, ReconcileContext } from '../../../../sdk/index.js';
import { hostPathsRefusalIn } from '../../node/host-paths.js';

const POLL_MS = 5000;

export interface PoolHosts {
  /** The names of the selected Nodes, by pool. This is absent until they have been listed. */
  readonly selected?: ReadonlyMap<string, readonly string[]>;
  readonly error?: string;
  /** Why the cluster's namespace may not use host paths. */
  readonly refusal?: string;
}

export function observePoolHosts(
  cluster: GarageClusterResource,
  reader: Reader,
  context: ReconcileContext,
): PoolHosts | undefined {
  const selectors = (cluster.spec.storage?.nodeLocalPools ?? []).map(
    ({ name, selector }) => [name, formatSelector(selector)] as const,
  );
  if (selectors.length === 0) return undefined;
  const refusal = hostPathsRefusalIn(reader, namespaceOf(cluster));
  if (refusal) return { refusal };
  return context.poll<PoolHosts>({
    id: `pool hosts ${digest(selectors)}`,
    call: () =>
      Promise.all(
        selectors.map(async ([pool, text]) => [pool, await hostsOf(reader.client, text)] as const),
      ).then(
        (entries) => ({ selected: new Map(entries) }),
        (error: unknown) => ({ error: messageOf(error) }),
      ),
    nextInMs: () => POLL_MS,
  });
}

async function hostsOf(client: ApiClient, labelSelector: string): Promise<string[]> {
  const { items } = await client.list(kinds.Node, { labelSelector, metadataOnly: true });
  return items.map(({ metadata }) => metadata.name).sort();
}
