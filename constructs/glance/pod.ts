import { type MountedVolume, type PodProps, podTemplate } from '../pod.js';
import type { PodTemplate } from '../workloads.js';
import { componentLabels, volumeNames, type Component } from './names.js';
import { paths } from './paths.js';
import type { PodResource } from './resource.js';

/** The pod template of a Glance's API, migrations or purge. */
export function glancePodTemplate(
  { metadata, spec }: PodResource,
  { component, ...pod }: Omit<PodProps, 'labels'> & { readonly component: Component },
): PodTemplate {
  const settings = { ...spec, jobs: component === 'api' ? undefined : spec.jobs };
  return podTemplate(settings, { ...pod, labels: componentLabels(metadata.name, component) });
}

export function configVolume(configMapName: string): MountedVolume {
  return {
    name: volumeNames.config,
    source: { configMap: { name: configMapName } },
    mountPaths: [paths.config],
    readOnly: true,
  };
}
