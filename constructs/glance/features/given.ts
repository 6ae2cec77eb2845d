/** Checks the features that a user of the library passes to a construct in its prop `features`. */
import { Construct } from 'constructs';
import type { Violation } from '../../../crds/family.js';
import type { GlanceResource } from '../../../crds/glance/index.js';
import { valueAt } from '../../../crds/schema/path.js';
import { AdmissionError } from '../../admit.js';
import { withFields } from '../define.js';
import { FEATURE_FIELDS } from './base.js';
import type { ApiFeature } from './feature.js';

/** @throws AdmissionError for an entry that is not an allowed feature, or is the second of its kind. */
export function checkFeatures(
  subject: string,
  features: readonly ApiFeature[],
  allowed: readonly string[] = FEATURE_FIELDS,
): void {
  if (!Array.isArray(features))
    throw new AdmissionError(subject, [{ field: 'features', message: 'must be a list' }]);
  const fields = features.map((feature) => valueAt(feature, ['field']));
  const violations = fields.flatMap((field, index): Violation[] => {
    const refuse = (message: string) => [{ field: `features[${index}]`, message }];
    if (typeof field !== 'string' || !allowed.includes(field))
      return refuse(`must be the construct for one of ${allowed.join(', ')}`);
    const first = fields.indexOf(field);
    if (first === index) return [];
    const both = [features[first], features[index]].map(pathOf).join(' and ');
    return refuse(`${both} both stand for spec.${field}, and a Glance has only one`);
  });
  if (violations.length > 0) throw new AdmissionError(subject, violations);
}

/**
 * Returns the Glance with each feature in the place of its field, admitted again so that the rules
 * between fields apply too.
 * @throws AdmissionError
 */
export function withFeatures(
  subject: string,
  resource: GlanceResource,
  features: readonly ApiFeature[] = [],
): GlanceResource {
  checkFeatures(subject, features);
  return withFields(resource, Object.fromEntries(features.map((each) => [each.field, each.props])));
}

function pathOf(feature: unknown): string {
  return Construct.isConstruct(feature) ? feature.node.path : 'a feature';
}
