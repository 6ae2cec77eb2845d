import { Construct } from 'constructs';
import * as z from 'zod';
import { jobFields } from '../../crds/glance/parts.js';
import { dependOn, setChildOptions } from '../child.js';
import { canonicalJson, sha256 } from '../config/hash.js';
import { FEW_RETRIES, shell } from '../pod.js';
import { checkProps, subjectOf } from '../props.js';
import { Job } from '../workloads.js';
import { annotations, childNames, componentLabels, type MigrationStep } from './names.js';
import { metadataOf } from './resource.js';
import { wholeResource } from './standalone.js';
import {
  checkJobReferences,
  type JobProps,
  manageCommand,
  managePodTemplate,
  standaloneJob,
} from './workload.js';

// pip puts the metadata definitions beside the programs' folder; distributions put them in /etc.
const syncScript = (manage: string): string => `${manage} db sync
manage=$(command -v glance-manage)
for metadefs in /var/lib/openstack/etc/glance/metadefs "\${manage%/*/*}/etc/glance/metadefs" /etc/glance/metadefs; do
  if [ -d "$metadefs" ]; then exec ${manage} db load_metadefs --path "$metadefs"; fi
done
echo 'The image has no metadata definitions, so none were loaded.' >&2
`;

const COMMANDS: Record<MigrationStep, (manage: readonly string[]) => readonly string[]> = {
  'db-sync': (manage) => shell(syncScript(manage.join(' '))),
  'db-expand': (manage) => [...manage, 'db', 'expand'],
  'db-migrate': (manage) => [...manage, 'db', 'migrate'],
  'db-contract': (manage) => [...manage, 'db', 'contract'],
};

const stepProps = z.object({ step: z.enum(Object.keys(COMMANDS)).optional() });

export interface DbMigrationProps extends JobProps {
  /** @default 'db-sync' */
  readonly step?: MigrationStep;
  /**
   * Leaves the hash off the Job's name. A Job's template cannot change, so only a caller that
   * deletes the old Job, as the operator does, can apply it a second time.
   * @default false
   */
  readonly plainName?: boolean;
}

/** A Job that brings the database's schema to the image's release, or one step towards it. */
export class DbMigration extends Construct {
  readonly job: Job;

  /** @throws AdmissionError for a prop that is missing, invalid or in conflict with another. */
  constructor(scope: Construct, id: string, given: DbMigrationProps) {
    super(scope, id);
    const subject = subjectOf(new.target, scope, id);
    checkJobReferences(subject, given);
    checkProps(subject, stepProps, given);
    const { step = 'db-sync', plainName, ...job } = given;
    const whole = wholeResource(subject, job, jobFields);
    const props = whole
      ? { ...job, resource: whole }
      : standaloneJob(subject, this, jobFields, job);
    const { resource } = props;
    const template = managePodTemplate(props, {
      component: step,
      command: COMMANDS[step](manageCommand(props)),
      restartPolicy: 'Never',
      env: [FEW_RETRIES],
      annotations: { [annotations.connectionHash]: props.connection.hash },
    });
    const hash = sha256(canonicalJson(template));
    const name = childNames.migrationJob(resource.metadata.name, step);

    this.job = new Job(this, 'Job', {
      metadata: metadataOf(resource, {
        name: plainName ? name : `${name}-${hash.slice(0, 8)}`,
        labels: componentLabels(resource.metadata.name, step),
        annotations: { [annotations.podSpecHash]: hash },
      }),
      spec: { backoffLimit: 4, template },
    });
    setChildOptions(this.job, {
      replaceOnChanges: [['metadata', 'annotations', annotations.podSpecHash]],
    });
    dependOn(this, props.config, props.connection);
  }
}
