/** Follows the pod of an `exec` Job from its start, through its log, to its exit code. */
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { kinds } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';
import { objectPath } from '../../../../crds/paths.js';
import { type ApiClient, withQuery } from '../../../kube/client.js';
import { ApiError } from '../../../kube/errors.js';
import {
  type Advice,
  type ContainerStatus,
  diagnose,
  faultOf,
  hasEnded,
  type Pod,
  podRefusalPoll,
} from '../../../sdk/index.js';
import { EXEC } from './job.js';

const POLL_MS = 500;

/** This is the longest time that a timer can hold, about 25 days. */
const NO_DEADLINE_MS = 2 ** 31 - 1;

const ADVICE: Advice = { resourcesField: 'spec.jobs.resources', secrets: [] };

/**
 * Waits until the command has started, and prints each new cause of a delay.
 * @param giveUp Is called before this throws because the pod cannot start.
 */
export async function untilStarted(
  client: ApiClient,
  job: KubeObject,
  timeoutMs: number,
  giveUp: () => Promise<void>,
): Promise<Pod> {
  const { namespace, uid = '' } = job.metadata;
  const labelSelector = `batch.kubernetes.io/controller-uid=${uid}`;
  const deadline = performance.now() + timeoutMs;
  let printed: string | undefined;
  for (;;) {
    const { items: pods } = await client.list<Pod>(kinds.Pod, { namespace, labelSelector });
    const started = pods.find((pod) => stateOf(pod)?.running ?? stateOf(pod)?.terminated);
    if (started) return started;

    const cause =
      pods.length > 0 ? diagnose(pods, ADVICE) : await podRefusalPoll(client, job).call();
    if (faultOf(pods, ADVICE) || pods.some(hasEnded) || performance.now() > deadline) {
      await giveUp();
      throw new Error(`the command did not start: ${cause ?? '--start-timeout has passed'}`);
    }
    if (cause && cause !== printed) console.error(`Waiting: ${cause}`);
    printed = cause;
    await sleep(POLL_MS);
  }
}

export async function copyLog(client: ApiClient, { metadata }: Pod): Promise<void> {
  const query = { container: EXEC, follow: 'true' };
  const path = withQuery(`${objectPath(kinds.Pod, metadata)}/log`, query);
  const response = await client.open({ path, deadlineMs: NO_DEADLINE_MS });
  const { statusCode = 0 } = response;
  if (statusCode >= 300) throw ApiError.fromResponse(statusCode, await text(response));
  response.pipe(process.stdout);
  // Once a reader such as `head` has closed the pipe, the rest of the log is dropped.
  process.stdout.once('error', () => response.resume());
  await once(response, 'end');
}

/** Returns the command's exit code. A sidecar that a mesh has injected is not waited for. */
export async function untilEnded(client: ApiClient, { metadata }: Pod): Promise<number> {
  for (;;) {
    const pod = await client.get<Pod>(kinds.Pod, metadata);
    if (!pod) throw new Error(`the pod ${metadata.name} was deleted before its command ended`);
    const end = stateOf(pod)?.terminated;
    if (end ?? hasEnded(pod)) {
      // The log has shown any other failure already.
      if (!end || end.reason === 'OOMKilled' || pod.status?.reason)
        console.error(diagnose([pod], ADVICE) ?? 'The pod has failed.');
      return end?.exitCode ?? 1;
    }
    await sleep(POLL_MS);
  }
}

function stateOf({ status }: Pod): ContainerStatus['state'] {
  return status?.containerStatuses?.find(({ name }) => name === EXEC)?.state;
}
