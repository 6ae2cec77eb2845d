/**
 * Records which requests the operator has taken up. The records are in an annotation rather than in
 * the status, so that one write can remove both a request and its record. With two writes, a user who
 * repeated the request between them would find it taken for done.
 */
import * as z from 'zod';
import type { KubeObject } from '../../../../crds/object.js';
import { valueAt } from '../../../../crds/schema/path.js';

export const OPERATIONS_ANNOTATION = 'glance-operator/operations';

const requestRecord = z.object({
  type: z.string(),
  /** The text of the request's annotation, and of its option. */
  value: z.string(),
  option: z.string().optional(),
  startedAt: z.string(),
  /** Those of the two annotations that a manifest declares, and that therefore stay. */
  declared: z.array(z.string()).optional(),
  /** This is set once the result has been reported, for a request that stays on the resource. */
  ended: z.boolean().optional(),
});

export type RequestRecord = z.output<typeof requestRecord>;

/** The records by the name of the request's annotation. */
export type RequestRecords = Readonly<Record<string, RequestRecord | undefined>>;

export function recordsOf({ metadata }: KubeObject): RequestRecords {
  const stored = parseJson(metadata.annotations?.[OPERATIONS_ANNOTATION]);
  return z.record(z.string(), requestRecord).safeParse(stored).data ?? {};
}

/** Returns `null`, which removes the annotation, if there are no records. */
export function encodeRecords(records: RequestRecords): string | null {
  return Object.values(records).some(Boolean) ? JSON.stringify(records) : null;
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** These tools apply manifests with a plain update, so only their name shows that they will again. */
const MANIFEST_MANAGERS = /^(helm|argocd)/i;

/**
 * Whether an annotation comes from a manifest that is applied again and again, as with Flux, Argo CD,
 * Helm or `kubectl apply`. Such a tool would put the annotation back if the operator removed it.
 * The watch caches drop `managedFields`, so the object must have been read from the API server.
 */
export function isDeclared({ metadata }: KubeObject, key: string): boolean {
  const lastApplied = parseJson(metadata.annotations?.[LAST_APPLIED]);
  if (valueAt(lastApplied, ['metadata', 'annotations', key]) !== undefined) return true;
  return (metadata.managedFields ?? []).some(
    ({ operation, manager = '', fieldsV1 }) =>
      (operation === 'Apply' || MANIFEST_MANAGERS.test(manager)) &&
      valueAt(fieldsV1, ['f:metadata', 'f:annotations', `f:${key}`]) !== undefined,
  );
}

function parseJson(text = '{}'): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
