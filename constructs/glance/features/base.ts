import type { AbstractPod } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import type * as z from 'zod';
import { specFields } from '../../../crds/glance/spec.js';
import type { Sections } from '../../config/sections.js';
import type { MountedVolume } from '../../pod.js';
import { admitProps, subjectOf } from '../../props.js';
import { attach, type AttachOptions } from './attach.js';
import type { ApiFeature } from './feature.js';

/** The fields of a Glance's spec for which the library exports a construct. */
export const FEATURE_FIELDS = [
  'staging',
  'importFiltering',
  'importPlugins',
  'imageCache',
  'metrics',
  'caBundleSecretRef',
] as const;

type FeatureField = (typeof FEATURE_FIELDS)[number];

/** A construct that stands for one field of a Glance's spec, under that field's admission rules. */
export abstract class Feature<Props> extends Construct implements ApiFeature {
  readonly props: Props;

  /** @throws AdmissionError with every violation. */
  protected constructor(
    scope: Construct,
    id: string,
    readonly field: FeatureField,
    props: Props,
  ) {
    const schema: z.ZodType = specFields.shape[field];
    const admitted = admitProps(subjectOf(new.target, scope, id), schema, props, `spec.${field}`);
    super(scope, id);
    this.props = admitted as Props;
  }
}

/** A feature that needs only Glance's own code, and so works in a workload of any making. */
export abstract class AttachableFeature<Props> extends Feature<Props> {
  abstract readonly config: Sections;
  declare readonly volumes?: readonly MountedVolume[];

  /**
   * Adds the feature to a workload of your own that runs Glance's API. Its options go into the
   * container's environment, which overrides your config files.
   */
  attachTo(workload: AbstractPod, options: AttachOptions = {}): void {
    attach(this, workload, options);
  }
}
