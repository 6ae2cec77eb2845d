import { Construct } from 'constructs';
import {
  DB_PURGE_DEFAULTS,
  type DbPurgeSpec,
  type GlanceResource,
  splitTimeZone,
} from '../../crds/glance/index.js';
import { jobFields, purgeFields } from '../../crds/glance/parts.js';
import { dependOn } from '../child.js';
import { shell, unlessEmpty } from '../pod.js';
import { subjectOf } from '../props.js';
import { CronJob } from '../workloads.js';
import { withFields } from './define.js';
import { childNames, commonLabels } from './names.js';
import { metadataOf } from './resource.js';
import { wholeResource } from './standalone.js';
import {
  checkJobReferences,
  type JobProps,
  manageCommand,
  managePodTemplate,
  type ManageProps,
  standaloneJob,
} from './workload.js';

/** The most rows that a run removes from one table. A larger transaction could stall Galera. */
const MAX_ROWS = 1000;

/** A run that is stuck must end as a failure, or nothing would report it. */
const DEADLINE_SECONDS = 3600;

/** Each setting takes the place of the same one in the resource's `spec.dbPurge`, if there is a resource. */
export interface DbPurgeProps extends JobProps {
  /**
   * How long a deleted row is kept.
   * @default 30
   */
  readonly retentionDays?: number;
  /** @default '1 0 * * *' */
  readonly schedule?: string;
  /**
   * Also removes the rows of deleted images, which lets anyone claim their ids again.
   * @default false
   */
  readonly purgeImagesTable?: boolean;
  /** @default false */
  readonly suspend?: boolean;
}

/** A CronJob that removes the rows which Glance only marks as deleted. */
export class DbPurge extends Construct {
  readonly cronJob: CronJob;

  /** @throws AdmissionError for a prop that is missing, invalid or in conflict with another. */
  constructor(scope: Construct, id: string, given: DbPurgeProps) {
    super(scope, id);
    const { props, dbPurge } = resolve(subjectOf(new.target, scope, id), this, given);
    const { resource, config, connection } = props;
    const { name } = resource.metadata;

    const days = dbPurge.retentionDays ?? DB_PURGE_DEFAULTS.retentionDays;
    // An image's own row can go only after the rows that refer to it.
    const script = ['purge', ...(dbPurge.purgeImagesTable ? ['purge_images_table'] : [])]
      .map(
        (command) =>
          `${manageCommand(props).join(' ')} db ${command} --age_in_days ${days} --max_rows ${MAX_ROWS}`,
      )
      .join(' && ');
    const template = managePodTemplate(props, {
      component: 'db-purge',
      command: shell(script),
      restartPolicy: 'OnFailure',
    });

    this.cronJob = new CronJob(this, 'CronJob', {
      metadata: metadataOf(resource, { name: childNames.purgeCronJob(name) }),
      spec: {
        // Kubernetes refuses `TZ=` in a schedule, so the zone moves to the field `timeZone`.
        ...splitTimeZone(unlessEmpty(dbPurge.schedule) ?? DB_PURGE_DEFAULTS.schedule),
        suspend: dbPurge.suspend ?? DB_PURGE_DEFAULTS.suspend,
        concurrencyPolicy: 'Forbid',
        jobTemplate: {
          metadata: { labels: commonLabels(name) },
          spec: { activeDeadlineSeconds: DEADLINE_SECONDS, template },
        },
      },
    });
    dependOn(this, config, connection);
  }
}

function resolve(
  subject: string,
  purge: Construct,
  given: DbPurgeProps,
): { props: ManageProps; dbPurge: DbPurgeSpec } {
  checkJobReferences(subject, given);
  const resource = wholeResource(subject, given, jobFields);
  if (resource) return { props: { ...given, resource }, dbPurge: settingsOf(resource, given) };
  const props = standaloneJob(subject, purge, purgeFields, given);
  return { props, dbPurge: props.resource.spec };
}

function settingsOf(resource: GlanceResource, props: DbPurgeProps): DbPurgeSpec {
  const { retentionDays, schedule, purgeImagesTable, suspend } = props;
  const given = Object.entries({ retentionDays, schedule, purgeImagesTable, suspend }).filter(
    ([, value]) => value !== undefined,
  );
  const dbPurge = { ...resource.spec.dbPurge, ...Object.fromEntries(given) };
  return withFields(resource, given.length > 0 ? { dbPurge } : {}).spec.dbPurge ?? {};
}
