// STAND-IN for K-ORC's controllers of Service, Region and Endpoint. It has the habits that make them
// dangerous: it adopts a row that exists, deletes what it adopted, and latches transport errors.
import type { KorcObject } from '../../../crds/catalog/index.js';
import { conditionIn } from '../resources.js';
import { matches, type Catalog, type Fields, type Table } from './catalog.js';

export const ABSENT = 'Waiting for OpenStack resource to be created externally';

/** What K-ORC has to say of an object. */
export interface Verdict {
  readonly reason: string;
  readonly message: string;
  readonly id?: string;
}

export function statusOf(object: KorcObject, { reason, message, id = object.status?.id }: Verdict) {
  const condition = (type: string, holds: boolean) => ({
    type,
    status: holds ? ('True' as const) : ('False' as const),
    reason,
    message,
    observedGeneration: object.metadata.generation,
    lastTransitionTime: '2026-01-01T00:00:00Z',
  });
  const conditions = [
    condition('Available', reason === 'Success'),
    condition('Progressing', reason === 'Progressing' || reason === 'TransientError'),
  ];
  return { id, conditions };
}

/** One look at a living object. One that is done, or has failed for good, gets none. */
export async function reconcile(
  object: KorcObject,
  siblings: readonly KorcObject[],
  catalog: Catalog,
): Promise<Verdict | undefined> {
  const progressing = conditionIn(object, 'Progressing');
  const isCurrent = progressing?.observedGeneration === object.metadata.generation;
  if (isCurrent && progressing.status === 'False') return undefined;

  const fields = fieldsOf(object, siblings);
  if (!fields) return { reason: 'Progressing', message: 'Waiting for a dependency to be ready' };
  try {
    return await findOrCreate(object, fields, catalog);
  } catch (error) {
    return { reason: 'InvalidConfiguration', message: (error as Error).message };
  }
}

/** Resolves to whether the object may go. */
export async function finalize(
  object: KorcObject,
  siblings: readonly KorcObject[],
  catalog: Catalog,
): Promise<boolean> {
  const { name } = object.metadata;
  const isUsed = siblings.some(({ spec }) =>
    [spec.resource?.serviceRef, spec.resource?.regionRef].includes(name),
  );
  if (isUsed) return false;
  const fields = fieldsOf(object, siblings);
  if (object.spec.managementPolicy === 'managed' && (fields || object.status?.id)) {
    for (const { id } of await rowsOf(object, fields ?? {}, catalog)) {
      await catalog.delete(tableOf(object), id);
    }
  }
  return true;
}

async function findOrCreate(object: KorcObject, fields: Fields, catalog: Catalog) {
  const [found, another] = await rowsOf(object, fields, catalog);
  if (another) throw new Error('found more than one matching OpenStack resource during import');
  if (!found && object.status?.id) {
    return { reason: 'UnrecoverableError', message: 'resource has been deleted from OpenStack' };
  }
  if (!found && object.spec.import) return { reason: 'Progressing', message: ABSENT };
  const row = found ?? (await catalog.create(tableOf(object), fields));
  if (!matches(row, fields)) await catalog.update(tableOf(object), row.id, fields);
  return { reason: 'Success', message: 'OpenStack resource is available', id: row.id };
}

function rowsOf(object: KorcObject, { enabled, url, ...identity }: Fields, catalog: Catalog) {
  const id = object.status?.id;
  return catalog.find(tableOf(object), id ? { id } : identity);
}

function tableOf({ kind }: KorcObject): Table {
  return kind.toLowerCase() as Table;
}

/** The row in Keystone's words; nothing while an object that it names has no id. */
function fieldsOf({ kind, spec }: KorcObject, siblings: readonly KorcObject[]): Fields | undefined {
  const { serviceRef, regionRef, ...fields } = spec.resource ?? spec.import?.filter ?? {};
  if (kind === 'Region') return { id: fields.name };
  if (kind === 'Service') return fields;
  const [service_id, region_id] = [serviceRef, regionRef].map(
    (name) => siblings.find(({ metadata }) => metadata.name === name)?.status?.id,
  );
  return service_id && region_id ? { ...fields, service_id, region_id } : undefined;
}
