/**
 * The API, the migrations and the purge can be made from a whole Glance resource, or from only the
 * fields that they need. This module turns either form of their props into the part of a resource
 * that their pods are built from.
 */
import { Chart, Names } from 'cdk8s';
import type { Construct } from 'constructs';
import type * as z from 'zod';
import {
  type GlanceResource,
  type GlanceSpecInput,
  MAX_NAME_LENGTH,
} from '../../crds/glance/index.js';
import type { ObjectMeta } from '../../crds/object.js';
import { AdmissionError } from '../admit.js';
import { admitProps, checkProps } from '../props.js';
import type { SecretValue } from './credentials.js';
import type { ApiFeature } from './features/feature.js';
import { resourceProps } from './props.js';

/** A `GlanceConfig`, or any ConfigMap with `glance-api.conf`. */
export interface ConfigRef {
  readonly name: string;
  readonly resource?: GlanceResource;
  readonly features?: readonly ApiFeature[];
}

export interface WorkloadProps {
  /**
   * A whole Glance, as `defineGlance` returns it. It excludes `metadata`, `image` and the other
   * props that are named after a field of its spec.
   * @default that of `config` if it is a `GlanceConfig`, and otherwise none
   */
  readonly resource?: GlanceResource;
  /** @default a name derived from the construct's path, in the chart's namespace */
  readonly metadata?: { readonly name?: string; readonly namespace?: string };
  /** An image with Glance. It is required unless there is a `resource`. */
  readonly image?: GlanceSpecInput['image'];
  /**
   * The pods' placement, environment and further volumes, and the API's replicas and resources.
   * @default as for a Glance's `spec.deployment`
   */
  readonly deployment?: GlanceSpecInput['deployment'];
  /** A `DatabaseConnection`, or a Secret of your own with an SQLAlchemy URL. */
  readonly connection: SecretValue;
  /**
   * Pod annotations that change with the Secrets and ConfigMaps that the features read.
   * @default pods keep the old values until they restart
   */
  readonly inputAnnotations?: Readonly<Record<string, string>>;
}

/**
 * Returns the whole Glance that the props have, if they have one.
 * @param fields The schema of the props that would otherwise describe the pods.
 * @throws AdmissionError if the props have both, since one of the two would be ignored.
 */
export function wholeResource(
  subject: string,
  props: WorkloadProps & { readonly config?: ConfigRef },
  fields: z.ZodObject,
): GlanceResource | undefined {
  const resource = props.resource ?? props.config?.resource;
  if (!resource) return undefined;
  checkProps(subject, resourceProps, { resource });
  const source = props.resource ? 'resource' : 'a GlanceConfig';
  const violations = Object.entries(props)
    .filter(([field, value]) => value !== undefined && Object.hasOwn(fields.shape, field))
    .map(([field]) => ({ field, message: `cannot be given with ${source}; set it in the Glance` }));
  if (violations.length > 0) throw new AdmissionError(subject, violations);
  return resource;
}

/**
 * Admits the fields of a construct that has no whole Glance, and returns them as a resource.
 * @throws AdmissionError with every violation.
 */
export function partialResource<Fields extends { metadata: ObjectMeta }>(
  subject: string,
  construct: Construct,
  schema: z.ZodType<Fields>,
  given: Pick<WorkloadProps, 'metadata'>,
): { metadata: ObjectMeta; spec: Omit<Fields, 'metadata'> } {
  const { metadata, ...spec } = admitProps(subject, schema, {
    ...given,
    metadata: {
      ...given.metadata,
      name: given.metadata?.name ?? Names.toDnsLabel(construct, { maxLen: MAX_NAME_LENGTH }),
      namespace: given.metadata?.namespace ?? Chart.of(construct).namespace,
    },
  });
  return { metadata, spec };
}
