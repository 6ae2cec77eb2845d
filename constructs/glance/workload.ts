/**
 * What the constructs that connect to Glance's database have in common: their props, and the pod
 * that runs `glance-manage`. The migrations and the purge use that pod.
 */
import type { Construct } from 'constructs';
import * as z from 'zod';
import type { GlanceSpecInput } from '../../crds/glance/index.js';
import type { jobFields } from '../../crds/glance/parts.js';
import { environmentName } from '../config/oslo.js';
import { fromSecret, jobResources, type PodProps } from '../pod.js';
import { checkProps } from '../props.js';
import type { EnvVar, PodTemplate } from '../workloads.js';
import type { SecretValue } from './credentials.js';
import { databaseTlsVolumes } from './database.js';
import { contributionsOf } from './features/contributions.js';
import type { ApiFeature } from './features/feature.js';
import { podExtrasOf } from './features/pod-extras.js';
import type { Component } from './names.js';
import { databaseTlsEnv, jobCommand } from './patches.js';
import { paths } from './paths.js';
import { configVolume, glancePodTemplate } from './pod.js';
import { named, secretValue } from './props.js';
import type { PodResource } from './resource.js';
import { type ConfigRef, partialResource, type WorkloadProps } from './standalone.js';

/** `glance-manage` with its config, as arguments. */
export const MANAGE = ['glance-manage', '--config-dir', paths.config] as const;

export interface JobProps extends WorkloadProps {
  /**
   * A `GlanceConfig`, or any ConfigMap with `glance-api.conf`. A `resource` requires it.
   * @default none, since `glance-manage` needs only the database's URL
   */
  readonly config?: ConfigRef;
  /**
   * The labels, annotations and resources of the Job's pods.
   * @default as for a Glance's `spec.jobs`
   */
  readonly jobs?: GlanceSpecInput['jobs'];
}

/** The props of a Job once they have been checked. */
export interface ManageProps extends Pick<JobProps, 'config' | 'connection' | 'inputAnnotations'> {
  readonly resource: PodResource;
  /** @default those of `config` */
  readonly features?: readonly ApiFeature[];
}

const references = z.object({ connection: secretValue, config: named.optional() });
const configProps = z.object({ config: named });

/** @throws AdmissionError for a prop that is missing, invalid or in conflict with another. */
export function checkJobReferences(subject: string, props: JobProps): void {
  checkProps(subject, references, props);
  if (props.resource) checkProps(subject, configProps, props);
}

/** Checks the props of a Job that has no whole Glance. `schema` lists those that are plain data. */
export function standaloneJob<Fields extends z.output<typeof jobFields>>(
  subject: string,
  job: Construct,
  schema: z.ZodType<Fields>,
  { config, connection, inputAnnotations, ...fields }: JobProps,
): ManageProps & { resource: { spec: Omit<Fields, 'metadata'> } } {
  const resource = partialResource(subject, job, schema, fields);
  const extras = podExtrasOf(job, resource.spec.deployment);
  return { resource, config, connection, inputAnnotations, features: extras ? [extras] : [] };
}

/** Returns `glance-manage` as arguments, with the config folder if the pod has one. */
export function manageCommand({ config }: ManageProps): readonly string[] {
  return config ? MANAGE : [MANAGE[0]];
}

export function connectionEnv({ name, key }: SecretValue): EnvVar {
  return fromSecret(environmentName('database', 'connection'), { name, key });
}

export function jobFeatures(features: readonly ApiFeature[] = []): ApiFeature[] {
  return features.filter(({ forJobs }) => forJobs);
}

interface ManagePodProps extends Pick<PodProps, 'annotations'> {
  readonly component: Exclude<Component, 'api'>;
  readonly command: readonly string[];
  readonly restartPolicy: 'Never' | 'OnFailure';
  readonly env?: readonly EnvVar[];
}

/** The template of a pod that runs `glance-manage` against the database. */
export function managePodTemplate(props: ManageProps, pod: ManagePodProps): PodTemplate {
  const { resource, config, connection } = props;
  const features = jobFeatures(props.features ?? config?.features);
  const added = contributionsOf(features);
  return glancePodTemplate(resource, {
    component: pod.component,
    annotations: { ...pod.annotations, ...props.inputAnnotations },
    initContainers: features.flatMap(({ initContainers }) => initContainers ?? []),
    containers: [
      {
        name: pod.component,
        command: jobCommand(resource, pod.command, added.beforeStart),
        env: [
          connectionEnv(connection),
          ...databaseTlsEnv(resource),
          ...added.env,
          ...(pod.env ?? []),
        ],
        volumes: [
          ...(config ? [configVolume(config.name)] : []),
          ...databaseTlsVolumes(resource),
          ...added.volumes,
        ],
        resources: jobResources(resource.spec.jobs),
      },
    ],
    fields: { restartPolicy: pod.restartPolicy },
  });
}
