/**
 * Finds out whether a service's CRD is still ours, since another project has one of the same name.
 * CRDs are polled, because watching them would need the right to read them all.
 */
import { digest } from '../../../constructs/config/hash.js';
import type { ServedKind } from '../../../crds/family.js';
import type { Resource } from '../../../crds/object.js';
import { definitionProblem, type ReconcileContext } from '../../sdk/index.js';

const RECHECK_MS = { ours: 60_000, foreign: 10_000 };

/** Returns why the CRD is not ours, or nothing if it is. */
export async function observeDefinition(
  kind: ServedKind,
  { spec }: Resource,
  context: ReconcileContext,
): Promise<string | undefined> {
  const { client } = await context.cluster(undefined);
  const call = async () => ({ problem: await definitionProblem(client, kind) });
  const polled = context.poll({
    // Under a foreign CRD the API server drops fields of the spec, which looks like an edit. So each
    // new spec starts a new poll, and no pass acts on it with an older answer.
    id: `definition ${digest(spec)}`,
    call,
    nextInMs: ({ problem }) => (problem ? RECHECK_MS.foreign : RECHECK_MS.ours),
  });
  // Until the poll has answered, the query makes the pass wait without touching the status.
  return (polled ?? (await context.query({ call }))).problem;
}
