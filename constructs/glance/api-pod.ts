import { DEPLOYMENT_DEFAULTS, selectorLabels } from '../../crds/glance/index.js';
import { environmentName } from '../config/oslo.js';
import { type ContainerProps, fromSecret, type MountedVolume, unlessEmpty } from '../pod.js';
import { defaultSpread, httpProbes } from '../serving.js';
import { type PodSpec, type PodTemplate, userFragment } from '../workloads.js';
import type { MountedConfig } from './config.js';
import type { SecretValue } from './credentials.js';
import { databaseTlsVolumes } from './database.js';
import { drainScript } from './drain.js';
import { contributionsOf } from './features/contributions.js';
import type { ApiFeature } from './features/feature.js';
import { launchOf } from './launch.js';
import { annotations, API_CONTAINER, API_PORT, volumeNames } from './names.js';
import { paths } from './paths.js';
import { databaseTlsEnv, POD_UID } from './patches.js';
import { configVolume, glancePodTemplate } from './pod.js';
import type { ApiResource } from './resource.js';
import { placedForClaims, storeVolumes } from './stores/claims.js';
import { STORE_ENV } from './stores/index.js';
import { connectionEnv } from './workload.js';

type SpreadConstraints = PodSpec['topologySpreadConstraints'];

/** WebOb copies a JSON body of more than 10 KiB to a temporary file. Image data never goes here. */
const TMP_VOLUME: MountedVolume = {
  name: 'tmp',
  source: { emptyDir: { sizeLimit: '1Gi' } },
  mountPaths: [paths.tmp],
};

/** Kubernetes' default, and the largest value that the field holds. */
const PROGRESS_DEADLINE = { default: 600, max: 2 ** 31 - 1 };

/** The props of a `GlanceApi` once they have been checked. */
export interface ApiPodProps {
  readonly resource: ApiResource;
  readonly features: readonly ApiFeature[];
  readonly config: Pick<MountedConfig, 'name' | 'backends'>;
  readonly connection: SecretValue;
  readonly backendsSecret?: { readonly name: string };
  readonly servicePassword?: SecretValue;
  readonly caBundleHash?: string;
  readonly inputAnnotations?: Readonly<Record<string, string>>;
}

export function apiPodTemplate(props: ApiPodProps): PodTemplate {
  const { resource, config, features } = props;
  const { deployment, openStackRelease } = resource.spec;
  const sidecars = features.flatMap(
    (feature) => feature.sidecar?.(configVolume(config.name)) ?? [],
  );
  const template = glancePodTemplate(resource, {
    component: 'api',
    annotations: {
      [annotations.connectionHash]: props.connection.hash,
      [annotations.servicePasswordHash]: props.servicePassword?.hash,
      [annotations.release]: openStackRelease,
      [annotations.caBundleHash]: props.caBundleHash,
      ...props.inputAnnotations,
    },
    containers: [apiContainer(props), ...sidecars],
    initContainers: features.flatMap(({ initContainers }) => initContainers ?? []),
    userSidecars: features.flatMap(({ userSidecars }) => userSidecars ?? []),
    fields: {
      terminationGracePeriodSeconds: gracePeriodSeconds(resource.spec),
      priorityClassName: unlessEmpty(deployment.priorityClassName),
      topologySpreadConstraints: unlessEmpty(
        userFragment<SpreadConstraints>(deployment.topologySpreadConstraints) ??
          defaultSpread(selectorLabels(resource.metadata.name)),
      ),
    },
  });
  return placedForClaims(template, resource, config.backends ?? []);
}

/**
 * How long a rollout may show no progress. With the strategy `Recreate`, or under a full quota, a
 * new pod can start only when an old one has finished its transfers.
 */
export function progressDeadlineSeconds(spec: ApiResource['spec']): number {
  return Math.min(gracePeriodSeconds(spec) + PROGRESS_DEADLINE.default, PROGRESS_DEADLINE.max);
}

function gracePeriodSeconds({ deployment }: ApiResource['spec']): number {
  return (
    deployment.terminationGracePeriodSeconds ?? DEPLOYMENT_DEFAULTS.terminationGracePeriodSeconds
  );
}

function apiContainer(props: ApiPodProps): ContainerProps {
  const { resource, config, features, backendsSecret } = props;
  const { deployment, serviceUser } = resource.spec;
  const added = contributionsOf(features);
  const password = props.servicePassword ?? serviceUser?.secretRef;
  const launch = launchOf(resource.spec, added.beforeStart, backendsSecret !== undefined);
  const backendsVolume: MountedVolume | undefined = backendsSecret && {
    name: volumeNames.backends,
    source: { secret: { secretName: backendsSecret.name } },
    mountPaths: launch.backendsPaths,
    readOnly: true,
  };
  const drain = drainScript(
    deployment.preStopSleepSeconds ?? DEPLOYMENT_DEFAULTS.preStopSleepSeconds,
  );
  return {
    name: API_CONTAINER,
    command: launch.command,
    env: [
      connectionEnv(props.connection),
      ...(password
        ? [fromSecret(environmentName('keystone_authtoken', 'password'), password)]
        : []),
      ...launch.env,
      POD_UID,
      ...databaseTlsEnv(resource),
      ...STORE_ENV,
      ...added.env,
    ],
    volumes: [
      configVolume(config.name),
      ...(backendsVolume ? [backendsVolume] : []),
      ...added.volumes,
      ...storeVolumes(config.backends ?? []),
      ...databaseTlsVolumes(resource),
      TMP_VOLUME,
    ],
    resources: userFragment(deployment.resources),
    fields: {
      ports: [
        { name: API_CONTAINER, containerPort: API_PORT },
        ...features.flatMap(({ ports }) => ports ?? []),
      ],
      ...httpProbes({ path: '/healthcheck', port: API_PORT, scheme: resource.spec.tls && 'HTTPS' }),
      lifecycle: { preStop: { exec: { command: ['/bin/sh', '-c', drain] } } },
    },
  };
}
