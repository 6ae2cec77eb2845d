/** The props of `GlanceApi`, and their checks. */
import type { Construct } from 'constructs';
import * as z from 'zod';
import type { GlanceSpecInput } from '../../crds/glance/index.js';
import { apiFields } from '../../crds/glance/parts.js';
import { boundedDecompression } from '../../crds/glance/spec-rules.js';
import { AdmissionError } from '../admit.js';
import { checkProps } from '../props.js';
import type { ApiPodProps } from './api-pod.js';
import type { MountedConfig } from './config.js';
import type { SecretValue } from './credentials.js';
import { ApiTls } from './features/api-tls.js';
import { inEnvironment, variablesOf } from './features/environment.js';
import type { ApiFeature } from './features/feature.js';
import { checkFeatures } from './features/given.js';
import { podExtrasOf } from './features/pod-extras.js';
import { ScratchVolumes } from './features/scratch-volumes.js';
import { configuredWorkers } from './launch.js';
import { named, secretValue } from './props.js';
import type { ApiResource } from './resource.js';
import {
  type ConfigRef,
  partialResource,
  wholeResource,
  type WorkloadProps,
} from './standalone.js';
import { tokenCacheEncryption } from './token-cache.js';

export interface GlanceApiProps extends WorkloadProps {
  /**
   * A `GlanceConfig`, whose features add their volumes and sidecars to the pods. Without a
   * `resource`, it is a ConfigMap of your own with `glance-api.conf`.
   */
  readonly config: ConfigRef & Pick<MountedConfig, 'backends'>;
  /**
   * A `BackendsSecret`, or a Secret of your own with `backends.conf`. A `GlanceConfig` requires it.
   * @default your ConfigMap describes the stores
   */
  readonly backendsSecret?: { readonly name: string };
  /**
   * A `ServicePassword`, or a Secret in which each `$` of the password is written `\$`.
   * @default the resource's `serviceUser.secretRef`, if there is a resource
   */
  readonly servicePassword?: SecretValue;
  /**
   * A Secret with a random value, under which the pods encrypt the tokens that they cache.
   * @default with a `GlanceConfig`, each pod makes a key of its own, and so shares no cached token
   */
  readonly tokenCacheKey?: SecretValue;
  /**
   * Anything that changes with the content of `caBundleSecretRef`. Pods roll when it does.
   * @default pods trust the old bundle until they restart
   */
  readonly caBundleHash?: string;
  /** The release in the image, which chooses the server. It is required unless there is a `resource`. */
  readonly openStackRelease?: string;
  /** @default as for a Glance's `spec.apiServer` */
  readonly apiServer?: GlanceSpecInput['apiServer'];
  /** @default no autoscaler */
  readonly autoscaling?: GlanceSpecInput['autoscaling'];
  /** @default a Service of type ClusterIP */
  readonly service?: GlanceSpecInput['service'];
  /** @default the pods serve plain HTTP */
  readonly tls?: GlanceSpecInput['tls'];
  /**
   * An `ImageCache`, `ScratchVolumes` or `ImportPlugins` for a ConfigMap of your own. A
   * `GlanceConfig` takes its features itself.
   * @default scratch volumes of the default size
   */
  readonly features?: readonly ApiFeature[];
}

const references = z.object({
  config: named,
  connection: secretValue,
  backendsSecret: named.optional(),
  servicePassword: secretValue.optional(),
  tokenCacheKey: secretValue.optional(),
});

/** @throws AdmissionError for a prop that is missing, invalid or in conflict with another. */
export function resolveApiProps(
  subject: string,
  api: Construct,
  props: GlanceApiProps,
): ApiPodProps {
  checkProps(subject, references, props);
  const resource = wholeResource(subject, props, apiFields);
  if (!resource) return withOwnConfig(subject, api, props);

  const { config, backendsSecret, features: misplaced, tokenCacheKey } = props;
  const violations = Object.entries({
    config: !config.features && 'must be a GlanceConfig, since there is a resource',
    backendsSecret: !backendsSecret && 'is required with a GlanceConfig',
    features:
      misplaced?.some((feature) => !config.features?.includes(feature)) &&
      'must be given to the GlanceConfig, which writes their options',
  }).flatMap(([field, message]) => (message ? { field, message } : []));
  if (violations.length > 0) throw new AdmissionError(subject, violations);
  const features = [...(config.features ?? []), tokenCacheEncryption(resource, tokenCacheKey)];
  return { ...props, resource, features };
}

function withOwnConfig(subject: string, api: Construct, props: GlanceApiProps): ApiPodProps {
  const { config, connection, backendsSecret, servicePassword, tokenCacheKey, ...rest } = props;
  const { caBundleHash, inputAnnotations, features: given = [], ...fields } = rest;
  const resource: ApiResource = partialResource(subject, api, apiFields, fields);
  checkFeatures(subject, given, ['staging', 'importPlugins', 'imageCache']);
  checkStaging(subject, given);

  const { spec } = resource;
  const hasScratch = given.some(({ field }) => field === 'staging');
  const features = [
    ...[...(hasScratch ? [] : [new ScratchVolumes(api, 'ScratchVolumes')]), ...given].map(
      inEnvironment,
    ),
    workersOf(resource),
    spec.tls && new ApiTls(api, 'ApiTls', spec.tls),
    podExtrasOf(api, spec.deployment),
    tokenCacheKey && tokenCacheEncryption(resource, tokenCacheKey),
  ].filter((feature) => feature !== undefined);
  return { ...props, resource, features };
}

/** Without this, eventlet would start a worker for each of the node's cores. */
function workersOf({ spec }: ApiResource): ApiFeature | undefined {
  const workers = configuredWorkers(spec);
  if (workers === undefined) return undefined;
  const env = variablesOf({ DEFAULT: { workers: String(workers) } });
  return { field: 'apiServer', props: spec.apiServer, env };
}

function checkStaging(subject: string, features: readonly ApiFeature[]): void {
  const spec = Object.fromEntries(features.map(({ field, props }) => [field, props]));
  if ([...boundedDecompression.check(spec, { operation: 'create' })].length === 0) return;
  const message =
    'decompression needs ScratchVolumes that are sized for the largest unpacked image';
  throw new AdmissionError(subject, [{ field: 'features', message }]);
}
