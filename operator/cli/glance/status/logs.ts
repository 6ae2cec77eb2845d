import { kinds } from '../../../../crds/kinds.js';
import { objectPath } from '../../../../crds/paths.js';
import { type ApiClient, withQuery } from '../../../kube/client.js';
import { ApiError } from '../../../kube/errors.js';
import { byRecency, isTrue, type Pod } from '../../../sdk/index.js';

/** Texts by their file names. */
export type Files = Record<string, string>;

interface LogOptions {
  readonly folder: string;
  /** Returns the function to call if this part of the bundle cannot be read. */
  readonly omit: (what: string) => (error: unknown) => undefined;
  readonly keeps?: (line: string) => boolean;
}

const MOST_PODS = 20;

/** The limit is in lines, because a limit in bytes could cut a credential so that it is not recognized. */
const TAIL_LINES = '2000';

/** Reads the end of each container's log, and of its previous run. Pods that are not ready come first. */
export async function readLogs(
  client: ApiClient,
  pods: readonly Pod[],
  { folder, omit, keeps = () => true }: LogOptions,
): Promise<Files> {
  const inOrder = pods.toSorted(
    (a, b) => Number(isTrue(a, 'Ready')) - Number(isTrue(b, 'Ready')) || byRecency(a, b),
  );
  if (pods.length > MOST_PODS) omit('some logs')(`only those of ${MOST_PODS} pods are read`);
  const files: Files = {};
  const reads = inOrder.slice(0, MOST_PODS).flatMap((pod) =>
    runsOf(pod).map(async ({ container, previous }) => {
      const name = `${folder}/${pod.metadata.name}/${container}${previous ? '.previous' : ''}.log`;
      const path = withQuery(`${objectPath(kinds.Pod, pod.metadata)}/log`, {
        container,
        previous,
        tailLines: TAIL_LINES,
      });
      const text = await getText(client, path).catch(omit(name));
      if (text !== undefined) files[name] = text.split('\n').filter(keeps).join('\n');
    }),
  );
  await Promise.all(reads);
  return files;
}

function runsOf({ status }: Pod): { container: string; previous?: string }[] {
  const { initContainerStatuses = [], containerStatuses = [] } = status ?? {};
  return [...initContainerStatuses, ...containerStatuses].flatMap(({ name, state, lastState }) => [
    ...(state?.waiting ? [] : [{ container: name }]),
    ...(lastState?.terminated ? [{ container: name, previous: 'true' }] : []),
  ]);
}

async function getText(client: ApiClient, path: string): Promise<string> {
  const { status, body } = await client.send({ path });
  if (status >= 300) throw ApiError.fromResponse(status, body);
  return body;
}
