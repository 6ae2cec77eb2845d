/** Adds a feature's options and volumes to a cdk8s-plus workload that the library's user has made. */
import { Size } from 'cdk8s';
import { type AbstractPod, type Container, EnvValue, Volume } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { quantityToBytes } from '../../../crds/glance/index.js';
import type { MountedVolume } from '../../pod.js';
import { CACHE_CONTAINER } from '../names.js';
import { apiVariables, type Variable } from './environment.js';
import type { ApiFeature } from './feature.js';

const ATTACHED = 'glance-operator:attached-feature';

export interface AttachOptions {
  /**
   * The container that runs Glance's API.
   * @default the workload's only container
   */
  readonly container?: Container;
}

type FeatureConstruct = ApiFeature & Construct;

/** Returns the API's container. If the feature cannot be attached, it throws and changes nothing. */
export function attach(
  feature: FeatureConstruct,
  workload: AbstractPod,
  options: AttachOptions & { readonly pasteFlavor?: string },
): Container {
  const refuse = (cause: string): never => {
    throw new Error(`${feature.node.path} cannot be attached: ${cause}`);
  };
  if (!isWorkload(workload)) refuse('attachTo takes a workload of cdk8s-plus, such as Deployment');
  const { path } = workload.node;
  const container = chooseContainer(workload, options, refuse);
  const variables = apiVariables(feature, options.pasteFlavor);

  const earlier = workload.node.metadata.find(
    ({ type }) => type === `${ATTACHED}:${feature.field}`,
  );
  if (earlier) refuse(`${path} already has ${String(earlier.data)}`);
  if (feature.sidecar && ['Job', 'CronJob'].includes(workload.kind))
    refuse(`its sidecar would keep the ${workload.kind} ${path} from ever finishing`);
  const clash = findClash(container, variables, feature.volumes ?? []);
  if (clash) refuse(`the container "${container.name}" of ${path} already ${clash}`);

  workload.node.addMetadata(`${ATTACHED}:${feature.field}`, feature.node.path);
  configure(container, feature, variables);
  return container;
}

/** Sets the variables in a container, and mounts the feature's volumes into it. */
export function configure(
  container: Container,
  feature: FeatureConstruct,
  variables: readonly Variable[],
): void {
  for (const { name, value } of variables)
    container.env.addVariable(name, EnvValue.fromValue(value));
  for (const volume of feature.volumes ?? []) {
    for (const path of volume.mountPaths) container.mount(path, emptyDirOf(feature, volume));
  }
}

// This does not use `instanceof`, because the user's cdk8s-plus may be for another Kubernetes.
function isWorkload(value: unknown): boolean {
  return Construct.isConstruct(value) && 'addContainer' in value;
}

function chooseContainer(
  { containers, node }: AbstractPod,
  { container }: AttachOptions,
  refuse: (cause: string) => never,
): Container {
  if (container) {
    if (containers.includes(container)) return container;
    return refuse(`"${container.name}" is not a container of ${node.path}`);
  }
  const [only, ...others] = containers.filter(({ name }) => name !== CACHE_CONTAINER);
  if (!only) return refuse(`${node.path} has no container yet`);
  if (others.length === 0) return only;
  return refuse(`${node.path} has several containers; pass Glance's as the option container`);
}

function findClash(
  { env, mounts }: Container,
  variables: readonly Variable[],
  volumes: readonly MountedVolume[],
): string | undefined {
  const taken = variables.find(({ name, value }) => {
    const own = env.variables[name];
    return own && own.value !== value;
  });
  if (taken) return `sets ${taken.name}`;
  const mount = mounts.find(({ path }) =>
    volumes.some(({ mountPaths }) => mountPaths.includes(path.replace(/\/$/, ''))),
  );
  return mount && `mounts ${mount.path}`;
}

/** cdk8s-plus refuses two Volume objects of one name in a pod, so each is made only once. */
function emptyDirOf(feature: Construct, { name, source }: MountedVolume): Volume {
  const existing = feature.node.tryFindChild(name);
  if (existing instanceof Volume) return existing;
  const limit = source.emptyDir?.sizeLimit;
  // cdk8s-plus takes only whole mebibytes.
  const sizeLimit =
    limit === undefined
      ? undefined
      : Size.mebibytes(Math.ceil(Number(quantityToBytes(limit)) / 2 ** 20));
  return Volume.fromEmptyDir(feature, name, name, { sizeLimit });
}
