// STAND-IN for the MariaDB operator. It follows the real one's lifecycle, but no server runs.
import { groupOf, kinds } from '../../../../crds/kinds.js';
import type { Condition, Resource } from '../../../../crds/object.js';
import { ignoring, type Client } from '../../client.js';
import { HOLD_ANNOTATION } from '../controls.js';
import { syncPerNamespace } from '../per-namespace.js';
import { recordDatabase } from './databases.js';
import { immutabilityPolicies } from './immutability.js';

const SQL_KINDS = [kinds.Database, kinds.User, kinds.Grant];

type SqlObject = Resource<{
  readonly mariaDbRef: { readonly name: string };
  readonly name?: string;
  readonly cleanupPolicy?: 'Delete' | 'Skip';
}>;

type Readiness = Pick<Condition, 'status' | 'reason' | 'message'>;

const SERVING: Readiness = { status: 'True', reason: 'StatefulSetReady', message: 'Simulated' };
const CREATED: Readiness = { status: 'True', reason: 'Created', message: 'Created (simulated)' };

function failed(message: string): Readiness {
  return { status: 'False', reason: 'Failed', message: `${message} (simulated)` };
}

/** Idle until the MariaDB CRDs are installed. */
export async function simulateMariaDbOperator(client: Client): Promise<void> {
  for (const policy of immutabilityPolicies()) await client.apply(policy);
  syncPerNamespace(client, [kinds.MariaDB, ...SQL_KINDS], sync);
}

async function sync(client: Client): Promise<void> {
  const lists = await Promise.all(SQL_KINDS.map((kind) => client.list<SqlObject>(kind)));
  const servers = await client.list<Resource>(kinds.MariaDB);
  for (const server of servers) {
    await setReady(client, server, holds(server, server.kind) ? failed('Held') : SERVING);
  }
  for (const object of lists.flat()) {
    const server = servers.find(({ metadata }) => metadata.name === object.spec.mariaDbRef.name);
    await (object.metadata.deletionTimestamp ? finalize : provision)(client, object, server);
  }
}

async function provision(client: Client, object: SqlObject, server?: Resource): Promise<void> {
  if (!server || holds(server, object.kind)) {
    await setReady(client, object, failed(server ? 'Held' : 'MariaDB not found'));
    return;
  }
  if (holds(server, server.kind)) return;
  const { finalizers = [] } = object.metadata;
  if (!finalizers.includes(finalizerOf(object))) {
    await setFinalizers(client, object, [...finalizers, finalizerOf(object)]);
  }
  await recordIfDatabase(client, object, true);
  await setReady(client, object, CREATED);
}

/** Like the real one, it waits for a server that is down, but not for one that is gone. */
async function finalize(client: Client, object: SqlObject, server?: Resource): Promise<void> {
  const { finalizers = [] } = object.metadata;
  if (!finalizers.includes(finalizerOf(object))) return;
  if (server && !server.metadata.deletionTimestamp) {
    if (holds(server, server.kind)) return;
    if (object.spec.cleanupPolicy !== 'Skip') await recordIfDatabase(client, object, false);
  }
  const others = finalizers.filter((finalizer) => finalizer !== finalizerOf(object));
  await setFinalizers(client, object, others);
}

async function recordIfDatabase(client: Client, object: SqlObject, exists: boolean): Promise<void> {
  const { mariaDbRef, name = object.metadata.name } = object.spec;
  if (object.kind === 'Database')
    await recordDatabase(client, `${mariaDbRef.name}/${name}`, exists);
}

function holds({ metadata }: Resource, kind: string): boolean {
  return metadata.annotations?.[HOLD_ANNOTATION]?.split(',').includes(kind) ?? false;
}

function finalizerOf({ apiVersion, kind }: SqlObject): string {
  return `${kind.toLowerCase()}.${groupOf(apiVersion)}/finalizer`;
}

async function setFinalizers(
  client: Client,
  object: SqlObject,
  finalizers: string[],
): Promise<void> {
  const { name, resourceVersion } = object.metadata;
  await client.patch(object, name, { metadata: { resourceVersion, finalizers } });
}

async function setReady(client: Client, object: Resource, readiness: Readiness): Promise<void> {
  if (object.status?.conditions?.[0]?.message === readiness.message) return;
  const { name, uid } = object.metadata;
  const conditions = [{ type: 'Ready', ...readiness, lastTransitionTime: new Date() }];
  await client
    .patch(object, `${name}/status`, { metadata: { uid }, status: { conditions } })
    .catch(ignoring(404));
}
