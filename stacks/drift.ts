import type { Child } from '../constructs/child.js';
import type { KubeObject } from '../crds/object.js';
import { isRecord, valueAt } from '../crds/schema/path.js';
import { digest } from './fields.js';
import { fingerprintOf, writtenFingerprint, yieldedFields } from './manifest.js';
import type { Owner } from './ownership.js';

/** What the API server made of our last write of a child. */
export interface Receipt {
  readonly uid: string;
  readonly generation: number;
  readonly fingerprint: string;
  /** A digest of the fields that we own, after defaulting and mutating webhooks. */
  readonly fields: string;
}

/** Receipts by child id. */
export type Receipts = Readonly<Record<string, Receipt>>;

export function receiptFor(child: Child, answer: KubeObject, owner: Owner): Receipt {
  return {
    uid: answer.metadata.uid ?? '',
    generation: answer.metadata.generation ?? 0,
    fingerprint: fingerprintOf(child),
    fields: ownedFieldsDigest(child, answer, owner),
  };
}

export function matchesReceipt(
  child: Child,
  live: KubeObject,
  receipt: Receipt,
  owner: Owner,
): boolean {
  return (
    live.metadata.uid === receipt.uid &&
    (live.metadata.generation ?? 0) >= receipt.generation &&
    ownedFieldsDigest(child, live, owner) === receipt.fields
  );
}

/** Whether `live` is the version that `child` asks for. Without a receipt, it is believed. */
export function isCurrent(
  child: Child,
  live: KubeObject,
  receipt: Receipt | undefined,
  owner: Owner,
): boolean {
  const fingerprint = fingerprintOf(child);
  if (writtenFingerprint(live) !== fingerprint || live.metadata.deletionTimestamp) return false;
  if (!receipt || receipt.uid !== live.metadata.uid) return true;
  return receipt.fingerprint === fingerprint && matchesReceipt(child, live, receipt, owner);
}

/** The field manager, other than us and those who report status, that wrote last. */
export function lastOtherManager(live: KubeObject, owner: Owner): string | undefined {
  return live.metadata.managedFields
    ?.filter(
      ({ manager, subresource }) => manager !== owner.fieldManager && subresource !== 'status',
    )
    .sort((a, b) => (a.time ?? '').localeCompare(b.time ?? ''))
    .at(-1)?.manager;
}

// The server's own record of who owns which field knows every list's merge key. Whoever changes or
// removes a field of ours takes it out of that record, and what they add never enters it.
function ownedFieldsDigest(child: Child, live: KubeObject, owner: Owner): string {
  const ours = live.metadata.managedFields?.find(
    ({ manager, operation }) => manager === owner.fieldManager && operation === 'Apply',
  );
  const values = new Map(leaves(ours?.fieldsV1 ?? {}, live, ''));
  for (const path of yieldedFields(child)) values.delete(path.map((key) => `/f:${key}`).join(''));
  return digest(Object.fromEntries(values));
}

function leaves(set: Record<string, unknown>, value: unknown, path: string): [string, unknown][] {
  const members = Object.entries(set).filter(([step]) => step !== '.');
  if (members.length === 0) return path ? [[path, value]] : [];
  return members.flatMap(([step, subset]) =>
    leaves(isRecord(subset) ? subset : {}, follow(value, step), `${path}/${step}`),
  );
}

/** Takes one step of a FieldsV1 path: `f:` a field, `k:` a list item by key, `v:` a set's value. */
function follow(value: unknown, step: string): unknown {
  const argument = step.slice(2);
  if (step.startsWith('f:')) return valueAt(value, [argument]);
  if (!step.startsWith('k:') || !Array.isArray(value)) return argument;
  const key = Object.entries(JSON.parse(argument) as Record<string, unknown>);
  return value.find((item) => key.every(([field, wanted]) => valueAt(item, [field]) === wanted));
}
