/**
 * Builds the Job of `exec` from a pod template that is in the cluster. The command therefore gets
 * what the pods have now, even while an edit of the spec is held.
 */
import { randomBytes } from 'node:crypto';
import { END_OF_SCRIPT, jobPodFrom } from '../../../../constructs/glance/check/pod.js';
import { componentLabels } from '../../../../constructs/glance/names.js';
import { paths } from '../../../../constructs/glance/paths.js';
import { FEW_RETRIES } from '../../../../constructs/pod.js';
import type { Container, PodTemplate } from '../../../../constructs/workloads.js';
import type { GlanceResource } from '../../../../crds/glance/index.js';
import { kinds } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';

export const EXEC = 'exec';

/** These programs of Glance would not find the config by themselves. */
const TAKES_CONFIG_DIR = ['glance-manage', 'glance-scrubber', 'glance-status'];

const KEPT_FOR_SECONDS = 24 * 60 * 60;

export function execJob(
  glance: GlanceResource,
  source: PodTemplate,
  command: readonly string[],
): KubeObject & { readonly spec: object } {
  const { apiVersion, kind, metadata, spec } = glance;
  const template = jobPodFrom(glance, withoutJobLabels(source), EXEC, (original) => ({
    command: [...startScriptOf(original), ...withConfig(command, original).map(escapeVariables)],
    env: [FEW_RETRIES, ...(original.env ?? []).filter(({ name }) => name !== FEW_RETRIES.name)],
  }));
  // The operator deletes a child that it did not plan, so the Glance must not be the controller.
  const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '' };
  return {
    apiVersion: kinds.Job.apiVersion,
    kind: kinds.Job.kind,
    metadata: {
      name: `${metadata.name}-${EXEC}-${randomBytes(3).toString('hex')}`,
      namespace: metadata.namespace,
      labels: componentLabels(metadata.name, EXEC),
      ownerReferences: spec.targetClusterRef ? undefined : [owner],
    },
    // A command that changes the database must not run twice.
    spec: { backoffLimit: 0, ttlSecondsAfterFinished: KEPT_FOR_SECONDS, template },
  };
}

/** The API server adds these labels to a Job's template, and refuses those of another Job. */
function withoutJobLabels({ metadata, spec }: PodTemplate): PodTemplate {
  const labels = Object.entries(metadata?.labels ?? {}).filter(
    ([name]) => !/^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/.test(name),
  );
  return { metadata: { ...metadata, labels: Object.fromEntries(labels) }, spec };
}

/** The script prepares certificates, secrets and patches. Its last line adds the server's arguments. */
function startScriptOf({ command = [] }: Container): string[] {
  return command
    .slice(0, command.indexOf(END_OF_SCRIPT) + 1)
    .map((word) => word.replace(/^exec "\$@" .*$/m, () => 'exec "$@"'));
}

function withConfig([program = '', ...rest]: readonly string[], { volumeMounts }: Container) {
  const folders = [paths.config, paths.backends].filter(
    (path) =>
      TAKES_CONFIG_DIR.includes(program) && volumeMounts?.some((each) => each.mountPath === path),
  );
  return [program, ...folders.flatMap((path) => ['--config-dir', path]), ...rest];
}

/** The kubelet would replace `$(NAME)` with a variable, and `$$` with `$`. */
function escapeVariables(word: string): string {
  return word.replaceAll('$', () => '$$');
}
