/**
 * Reads a Glance's backends, children, pods and events once. Whoever is on call may lack the right
 * to some of them, or a target cluster may be down, so a read that fails is noted and the rest goes on.
 */
import { messageOf } from '../../../../crds/errors.js';
import {
  glanceBackendKind,
  type GlanceBackendResource,
  glanceFamily,
  type GlanceResource,
  selectorLabels,
} from '../../../../crds/glance/index.js';
import { type Kind, kinds } from '../../../../crds/kinds.js';
import { controllerOf, type KubeObject } from '../../../../crds/object.js';
import type { ApiClient, ListOptions } from '../../../kube/client.js';
import { hasStatus } from '../../../kube/errors.js';
import { ownerKey, ownerKeysOf } from '../../../kube/owner-key.js';
import type { Pod } from '../../../sdk/index.js';
import type { Connection } from '../connect.js';

export interface KubeEvent extends KubeObject {
  readonly involvedObject: { readonly kind: string; readonly name: string; readonly uid?: string };
  readonly type?: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastTimestamp?: string | null;
}

/** All that the report shows. */
export interface Observed {
  readonly now: Date;
  readonly glance: GlanceResource;
  readonly backends: readonly GlanceBackendResource[];
  /** This includes the Jobs of its CronJobs. Secrets have only their metadata. */
  readonly children: readonly KubeObject[];
  readonly pods: readonly Pod[];
  /** The events about all of the above, from the oldest. */
  readonly events: readonly KubeEvent[];
  /** What could not be read, and why. */
  readonly failures: readonly string[];
}

export interface Snapshot extends Observed {
  readonly home: ApiClient;
  /** The cluster of the children. It is absent if it could not be reached. */
  readonly target?: ApiClient;
}

export async function takeSnapshot(connection: Connection): Promise<Snapshot> {
  const { glance, home } = connection;
  const { name, namespace = '' } = glance.metadata;
  const failures: string[] = [];

  async function list<T extends KubeObject>(
    client: ApiClient | undefined,
    kind: Kind,
    options: ListOptions = {},
  ): Promise<T[]> {
    try {
      return client ? (await client.list<T>(kind, { namespace, ...options })).items : [];
    } catch (error) {
      const isAbsent = hasStatus(error, 403, 404) && !(await client?.serves(kind));
      if (!isAbsent) failures.push(`${kind.plural}: ${messageOf(error)}`);
      return [];
    }
  }

  const target = await reach(connection).catch((error: unknown) => {
    failures.push(`the children: ${messageOf(error)}`);
    return undefined;
  });
  const labelSelector = Object.entries(selectorLabels(name))
    .map((label) => label.join('='))
    .join(',');
  const [allBackends, owned, pods, events] = await Promise.all([
    list<GlanceBackendResource>(home, glanceBackendKind),
    Promise.all(
      glanceFamily.owns.map((kind) =>
        list(target, kind, { metadataOnly: kind.kind === kinds.Secret.kind }),
      ),
    ),
    list<Pod>(target, kinds.Pod, { labelSelector }),
    Promise.all([...new Set([home, target])].map((each) => list<KubeEvent>(each, kinds.Event))),
  ]);

  const backends = allBackends.filter(({ spec }) => spec.glanceRef.name === name);
  const children = childrenAmong(owned.flat(), ownerKey({ kind: glance.kind, namespace, name }));
  const uids = uidsOf([glance, ...backends, ...children, ...pods]);
  return {
    now: new Date(),
    home,
    target,
    glance,
    backends,
    children,
    pods,
    events: events
      .flat()
      .filter(({ involvedObject }) => uids.has(involvedObject.uid))
      .sort((a, b) => timeOf(a).localeCompare(timeOf(b))),
    failures: failures.sort(),
  };
}

export function timeOf({ lastTimestamp, metadata }: KubeEvent): string {
  return lastTimestamp ?? metadata.creationTimestamp ?? '';
}

/** One request comes first, so that a cluster which is down is reported once and not for each kind. */
async function reach(connection: Connection): Promise<ApiClient> {
  const client = await connection.target();
  await client.json({ path: '/version', deadlineMs: 10_000 });
  return client;
}

function childrenAmong(objects: readonly KubeObject[], key: string): KubeObject[] {
  const direct = uidsOf(objects.filter((object) => ownerKeysOf(object).includes(key)));
  return objects.filter(
    ({ metadata }) => direct.has(metadata.uid) || direct.has(controllerOf(metadata)?.uid),
  );
}

function uidsOf(objects: readonly KubeObject[]): Set<string | undefined> {
  return new Set(objects.map(({ metadata }) => metadata.uid));
}
