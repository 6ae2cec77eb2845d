/**
 * The objects that run the program in `program/`: a Job before pods get new inputs, and a CronJob
 * while they serve.
 */
// eslint-disable-next-line no-restricted-imports -- The files are part of this package, not inputs.
import { readdirSync, readFileSync } from 'node:fs';
import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import {
  ACCEPT_VERSION_ANNOTATION,
  CHECK_DEFAULTS,
  compareReleases,
  type GlanceResource,
  splitTimeZone,
} from '../../../crds/glance/index.js';
import { setChildOptions } from '../../child.js';
import { digest } from '../../config/hash.js';
import { unlessEmpty } from '../../pod.js';
import { CronJob, Job, type Manifest, type PodTemplate } from '../../workloads.js';
import { annotations, type CheckStep, childNames, componentLabels } from '../names.js';
import { metadataOf, type ResourceProps } from '../resource.js';
import { checkPodTemplate, type CheckSettings } from './pod.js';

const PROGRAM = new URL('program/', import.meta.url);

const FILES = Object.fromEntries(
  readdirSync(PROGRAM)
    .filter((name) => name.endsWith('.py'))
    .map((name) => [name, readFileSync(new URL(name, PROGRAM), 'utf8')]),
);

/** Glance's major version rises by one with each release. */
const KNOWN_VERSION = { release: '2025.2', major: 31 };

const JOB_SPEC = {
  // The operator or the schedule starts the next attempt.
  backoffLimit: 0,
  // A pod that is evicted or preempted says nothing about Glance, so it is replaced.
  podFailurePolicy: {
    rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] }],
  },
  // Without a deadline, a pod that never starts would never be reported or tried again.
  activeDeadlineSeconds: 300,
} satisfies Partial<Manifest<k8s.JobSpec>>;

/** The program has a ConfigMap of its own, so that a new version of it restarts no API pod. */
export class CheckProgram extends k8s.KubeConfigMap {
  constructor(scope: Construct, id: string, { resource }: ResourceProps) {
    const name = childNames.checkProgram(resource.metadata.name);
    super(scope, id, { metadata: metadataOf(resource, { name }), data: FILES });
  }
}

interface CheckProps extends ResourceProps {
  /** The pod template of the API that is to be checked. */
  readonly api: PodTemplate;
}

interface CheckJobProps extends CheckProps {
  readonly step: Exclude<CheckStep, 'recheck'>;
  readonly settings?: CheckSettings;
  /** Appends a hash to the name, for a caller that does not delete the old Job. */
  readonly hashedName?: boolean;
}

export class CheckJob extends Job {
  constructor(scope: Construct, id: string, props: CheckJobProps) {
    const { resource, api, step, settings = {} } = props;
    const template = checkPodTemplate(resource, api, step, settings);
    const hash = digest(template);
    const name = childNames.check(resource.metadata.name, step);
    super(scope, id, {
      metadata: metadataOf(resource, {
        name: props.hashedName ? `${name}-${hash.slice(0, 8)}` : name,
        labels: componentLabels(resource.metadata.name, step),
        annotations: { [annotations.podSpecHash]: hash },
      }),
      spec: { ...JOB_SPEC, template },
    });
    setChildOptions(this, {
      replaceOnChanges: [['metadata', 'annotations', annotations.podSpecHash]],
    });
  }
}

export class PeriodicCheck extends CronJob {
  constructor(scope: Construct, id: string, { resource, api }: CheckProps) {
    const { name } = resource.metadata;
    const template = checkPodTemplate(resource, api, 'recheck', { schema: 'installed' });
    super(scope, id, {
      metadata: metadataOf(resource, { name: childNames.check(name, 'recheck') }),
      spec: {
        ...splitTimeZone(unlessEmpty(resource.spec.check?.schedule) ?? CHECK_DEFAULTS.schedule),
        // Only a field that is declared is put back after someone has suspended the CronJob by hand.
        suspend: false,
        concurrencyPolicy: 'Forbid',
        successfulJobsHistoryLimit: 1,
        failedJobsHistoryLimit: 1,
        jobTemplate: {
          metadata: {
            labels: componentLabels(name, 'recheck'),
            annotations: { [annotations.podSpecHash]: digest(template) },
          },
          spec: { ...JOB_SPEC, template },
        },
      },
    });
  }
}

/** The Glance that the image of this resource must hold. */
export function expectedGlance({ metadata, spec }: GlanceResource): CheckSettings['glance'] {
  const release = spec.openStackRelease;
  const accepted = metadata.annotations?.[ACCEPT_VERSION_ANNOTATION];
  return {
    release,
    major: KNOWN_VERSION.major + compareReleases(release, KNOWN_VERSION.release),
    // Kubernetes would expand a `$(NAME)` in other text, and no version has that form.
    accepted: /^[\w./+!-]{1,100}$/.test(accepted ?? '') ? accepted : undefined,
  };
}
