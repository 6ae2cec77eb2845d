import { Construct } from 'constructs';
import { EXTRA_VOLUME_PREFIX, type PodExtrasSpec } from '../../../crds/glance/index.js';
import type { MountedVolume, UserContainer } from '../../pod.js';
import type { Container } from '../../workloads.js';
import type { ApiFeature } from './feature.js';

type ContainerSpec = NonNullable<PodExtrasSpec['sidecars']>[number];

/** The user's own volumes and containers. */
export class PodExtras extends Construct implements ApiFeature {
  readonly field = 'deployment';
  readonly forJobs = true;
  readonly volumes: readonly MountedVolume[];
  readonly initContainers: readonly UserContainer[];
  readonly userSidecars: readonly UserContainer[];

  constructor(
    scope: Construct,
    id: string,
    readonly props: PodExtrasSpec,
  ) {
    super(scope, id);
    const { volumeMounts = [], initContainers = [], sidecars = [] } = props;
    this.volumes = this.#volumesOf(volumeMounts).map((volume) => ({
      ...volume,
      mounts: withPodNames(volumeMounts).filter(({ name }) => name === volume.name),
    }));
    this.initContainers = initContainers.map((each) => this.#container(each));
    this.userSidecars = sidecars.map((each) => this.#container(each));
  }

  #container(spec: ContainerSpec): UserContainer {
    const { volumeMounts = [], volumeDevices = [] } = spec;
    const fields = {
      ...spec,
      volumeMounts: spec.volumeMounts && withPodNames(volumeMounts),
      volumeDevices: spec.volumeDevices && withPodNames(volumeDevices),
    };
    return {
      fields: fields as Container,
      volumes: this.#volumesOf([...volumeMounts, ...volumeDevices]),
    };
  }

  #volumesOf(uses: readonly { readonly name: string }[]): MountedVolume[] {
    const used = (this.props.volumes ?? []).filter(({ name }) =>
      uses.some((use) => use.name === name),
    );
    return withPodNames(used).map(({ name, ...source }) => ({
      name,
      source: source as MountedVolume['source'],
      mountPaths: [],
    }));
  }
}

/** Returns the feature if the pods have any volume or container of the user's. */
export function podExtrasOf(scope: Construct, spec: PodExtrasSpec): PodExtras | undefined {
  const { volumes, initContainers, sidecars } = spec;
  return (volumes ?? initContainers ?? sidecars) && new PodExtras(scope, 'PodExtras', spec);
}

function withPodNames<T extends { readonly name: string }>(items: readonly T[]): T[] {
  return items.map((item) => ({ ...item, name: EXTRA_VOLUME_PREFIX + item.name }));
}
