/**
 * Derives the pod of a check from the API's pod template, so that whatever the API's pods get is
 * checked. The template may be a rendered one, or the live one of a Deployment.
 */
import type { GlanceResource } from '../../../crds/glance/index.js';
import { digest } from '../../config/hash.js';
import { jobResources, unlessEmpty } from '../../pod.js';
import type { Container, PodSpec, PodTemplate, Volume } from '../../workloads.js';
import type { SecretValue } from '../credentials.js';
import {
  API_CONTAINER,
  type CheckStep,
  childNames,
  type Component,
  COMPONENT_LABEL,
} from '../names.js';
import { paths } from '../paths.js';
import { connectionEnv } from '../workload.js';

export const CHECK_CONTAINER = 'check';
export const SETTINGS_VARIABLE = 'GLANCE_OPERATOR_CHECK';

const PROGRAM_VOLUME = 'glance-operator-check';

/** In the API's command this word ends the start script, and the server's command line follows. */
export const END_OF_SCRIPT = 'start';

/** What the program demands beyond a Glance that works. */
export interface CheckSettings {
  /** `installed` refuses an empty schema, and `new` refuses the older one of another Glance. */
  readonly schema?: 'installed' | 'new';
  /** The Glance that the image must hold. `accepted` is the value of the confirming annotation. */
  readonly glance?: {
    readonly release: string;
    readonly major: number;
    readonly accepted?: string;
  };
}

export function checkPodTemplate(
  resource: GlanceResource,
  api: PodTemplate,
  step: CheckStep,
  settings: CheckSettings,
): PodTemplate {
  const readOnlyStores = unlessEmpty(resource.spec.check?.readOnlyStores);
  const value = JSON.stringify({ ...settings, readOnlyStores });
  const program = { name: childNames.checkProgram(resource.metadata.name) };
  return jobPodFrom(
    resource,
    api,
    step,
    ({ command = [], env = [], volumeMounts = [] }) => ({
      name: CHECK_CONTAINER,
      command: command.toSpliced(command.indexOf(END_OF_SCRIPT) + 1, 0, 'python3', paths.check),
      env: [...env, { name: SETTINGS_VARIABLE, value }],
      volumeMounts: [
        ...volumeMounts,
        { name: PROGRAM_VOLUME, mountPath: paths.check, readOnly: true },
      ],
    }),
    [{ name: PROGRAM_VOLUME, configMap: program }],
  );
}

/**
 * Turns the API's pod template into that of a Job, which has no sidecars, ports or probes.
 * @param change Returns the fields in which the Job's container differs from the server's.
 */
export function jobPodFrom(
  { spec: { jobs } }: GlanceResource,
  api: PodTemplate,
  component: Component,
  change: (server: Container) => Partial<Container>,
  volumes: readonly Volume[] = [],
): PodTemplate {
  const server = serverOf(api);
  const container: Container = {
    ...server,
    name: component,
    resources: jobResources(jobs),
    ports: undefined,
    startupProbe: undefined,
    readinessProbe: undefined,
    livenessProbe: undefined,
    lifecycle: undefined,
    ...change(server),
  };
  const spec: PodSpec = {
    ...api.spec,
    containers: [container],
    volumes: [...(api.spec?.volumes ?? []).map(withoutNewClaim), ...volumes],
    restartPolicy: 'Never',
    // A Job must not push other pods off their nodes, nor wait for an even spread.
    priorityClassName: undefined,
    topologySpreadConstraints: undefined,
    terminationGracePeriodSeconds: undefined,
  };
  const metadata = {
    labels: { ...api.metadata?.labels, ...jobs?.podLabels, [COMPONENT_LABEL]: component },
    annotations: unlessEmpty({ ...api.metadata?.annotations, ...jobs?.podAnnotations }),
  };
  return { metadata, spec };
}

/** Returns the template with its database URL read from a Secret that the API's pods do not read. */
export function withConnection<T extends PodTemplate>(api: T, connection: SecretValue): T {
  const variable = connectionEnv(connection);
  const containers = api.spec?.containers.map((container) => ({
    ...container,
    env: container.env?.map((each) => (each.name === variable.name ? variable : each)),
  }));
  return { ...api, spec: { ...api.spec, containers } };
}

/**
 * A hash of all that can change a check's result. Resources, placement, probes and the user's own
 * labels and annotations are left out, so that an edit of those needs no check.
 */
export function inputsHash({ spec }: GlanceResource, api: PodTemplate): string {
  const { image, command, env, envFrom, volumeMounts, securityContext } = serverOf(api);
  const hashes = Object.entries(api.metadata?.annotations ?? {}).filter(
    ([name]) => !Object.hasOwn(spec.deployment.podAnnotations ?? {}, name),
  );
  return digest({
    container: { image, command, env, envFrom, volumeMounts, securityContext },
    initContainers: api.spec?.initContainers,
    volumes: api.spec?.volumes?.filter(({ emptyDir }) => !emptyDir),
    account: api.spec?.serviceAccountName,
    hashes: Object.fromEntries(hashes),
  });
}

/** The container is found by its name, because a mutating webhook may have put a sidecar first. */
function serverOf({ spec }: PodTemplate): Container {
  const server = spec?.containers.find(({ name }) => name === API_CONTAINER) ?? spec?.containers[0];
  if (!server) throw new Error("the API's pod template has no container");
  return server;
}

/** Kubernetes would provision such a volume for every check, which writes nothing to it. */
function withoutNewClaim(volume: Volume): Volume {
  return volume.ephemeral ? { name: volume.name, emptyDir: {} } : volume;
}
