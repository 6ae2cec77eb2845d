/**
 * What a factor migration changes in a node's StatefulSet. Garage does not start with a factor other
 * than that of its stored layout, and its image has no shell, so an init container moves the layout
 * file aside. The file is kept, which lets an aborted migration put it back.
 */
import {
  activeMigrationOf,
  DEFAULT_MIGRATION_IMAGE,
  type GarageClusterResource,
  LAYOUT_CONTAINER_NAME,
  PATHS,
} from '../../crds/garage/index.js';
import type { Container } from '../workloads.js';

/** Each script gets the layout file as `$1` and its copy as `$2`, and may run any number of times. */
export const LAYOUT_SCRIPTS = {
  check: 'touch "$2.check" && rm "$2.check"',
  // A node without a layout gets an empty copy, so that a later start leaves its new layout alone.
  purge: 'if [ ! -e "$2" ]; then touch "$1" && mv "$1" "$2"; fi',
  restore: 'if [ -e "$2" ]; then mv "$2" "$1"; fi',
};

function scriptOf(cluster: GarageClusterResource): keyof typeof LAYOUT_SCRIPTS | undefined {
  const migration = activeMigrationOf(cluster);
  if (!migration) return undefined;
  if (migration.phase === 'Validating' || migration.phase === 'ScalingDown') return 'check';
  return migration.aborting ? 'restore' : 'purge';
}

export function isStoppedForMigration(cluster: GarageClusterResource): boolean {
  return activeMigrationOf(cluster)?.phase === 'ScalingDown';
}

/** A pod that starts with a purged layout gets no traffic until the operator has labelled it. */
export function startsWithoutLayout(cluster: GarageClusterResource): boolean {
  return scriptOf(cluster) === 'purge';
}

/** Returns the init container of the cluster's migration, if one is under way. */
export function layoutContainersOf(
  cluster: GarageClusterResource,
  { resources, securityContext }: Pick<Container, 'resources' | 'securityContext'>,
): Container[] {
  const script = scriptOf(cluster);
  if (!script) return [];
  const file = `${PATHS.metadata}/cluster_layout`;
  const copy = `${file}.${activeMigrationOf(cluster)?.purgeId ?? 'old'}`;
  return [
    {
      name: LAYOUT_CONTAINER_NAME,
      image: cluster.spec.replication?.migrationImage ?? DEFAULT_MIGRATION_IMAGE,
      command: ['sh', '-c', LAYOUT_SCRIPTS[script], script, file, copy],
      resources,
      securityContext,
      terminationMessagePolicy: 'FallbackToLogsOnError',
      volumeMounts: [{ name: 'metadata', mountPath: PATHS.metadata }],
    },
  ];
}
