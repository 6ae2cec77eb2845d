/**
 * The `exec` command, which runs a one-off command as a Job with a Glance's config. The command's
 * output goes to stdout, and our own messages go to stderr.
 */
import { COMPONENT_LABEL } from '../../../constructs/glance/names.js';
import type { PodTemplate } from '../../../constructs/workloads.js';
import { messageOf } from '../../../crds/errors.js';
import type { GlanceResource } from '../../../crds/glance/index.js';
import { kinds } from '../../../crds/kinds.js';
import type { KubeObject } from '../../../crds/object.js';
import { objectPath } from '../../../crds/paths.js';
import { durationToMillis, isDuration } from '../../../crds/values/duration.js';
import type { ApiClient } from '../../kube/client.js';
import { absentIfNotFound } from '../../kube/errors.js';
import { ownerKey, ownerKeysOf } from '../../kube/owner-key.js';
import { byRecency } from '../../sdk/index.js';
import { connect } from './connect.js';
import { copyLog, untilEnded, untilStarted } from './exec/follow.js';
import { execJob } from './exec/job.js';
import type { GlanceFlags } from './flags.js';

export interface ExecFlags extends GlanceFlags {
  readonly keep?: boolean;
  readonly startTimeout: string;
}

interface Workload extends KubeObject {
  readonly spec: { readonly template: PodTemplate };
}

export async function exec(name: string, command: string[], flags: ExecFlags): Promise<void> {
  const timeoutMs = isDuration(flags.startTimeout) ? durationToMillis(flags.startTimeout) : 0;
  if (timeoutMs <= 0) throw new Error('--start-timeout must be a duration, such as 90s or 5m');
  const connection = await connect(name, flags);
  const { glance } = connection;
  const client = await connection.target();
  const source = await findSource(client, glance);
  const job = await client.create(kinds.Job, execJob(glance, source.spec.template, command));
  const { name: jobName, namespace = '' } = job.metadata;
  const logs = `kubectl -n ${namespace} logs -f job/${jobName}`;
  console.error(
    `Job ${jobName} has the image and config of ${source.kind} ${source.metadata.name}.`,
  );

  // To stop a migration halfway is worse than to let it end, so only deleting the Job stops it.
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      console.error(`\nThe Job goes on until it ends or you delete it. Follow it with: ${logs}`);
      process.exit(130);
    });
  }
  // A Job that is left to wait could start hours later, when nobody expects it.
  const pod = await untilStarted(client, job, timeoutMs, async () => remove(client, job));
  const isCopied = await copyLog(client, pod).then(
    () => true,
    (error: unknown) => {
      console.error(`The log could not be followed: ${messageOf(error)}\nRead it with: ${logs}`);
      return false;
    },
  );
  process.exitCode = await untilEnded(client, pod);
  if (isCopied && !flags.keep) await remove(client, job);
}

/** Until the first migration has passed there is no Deployment, and a Job has the only template. */
async function findSource(
  client: ApiClient,
  { kind, metadata }: GlanceResource,
): Promise<Workload> {
  const { name, namespace = '' } = metadata;
  const isOurs = (object: KubeObject) =>
    ownerKeysOf(object).includes(ownerKey({ kind, namespace, name }));
  const deployment = await client.get<Workload>(kinds.Deployment, metadata);
  if (deployment && isOurs(deployment)) return deployment;
  const labelSelector = `${COMPONENT_LABEL} in (check, db-sync)`;
  const { items } = await client.list<Workload>(kinds.Job, { namespace, labelSelector });
  const [job] = items.filter(isOurs).sort(byRecency);
  if (job) return job;
  throw new Error(
    `the operator has not rendered this Glance's config yet; see: glance-operator status ${name} -n ${namespace}`,
  );
}

async function remove(client: ApiClient, { metadata }: KubeObject): Promise<void> {
  // By default the API server would leave a Job's pod running.
  const path = `${objectPath(kinds.Job, metadata)}?propagationPolicy=Background`;
  await client.json({ method: 'DELETE', path }).catch(absentIfNotFound);
}
