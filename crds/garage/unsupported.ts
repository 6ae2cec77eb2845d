/**
 * Lists the features that a resource asks for and that the operator does not have yet. Admission
 * turns them into warnings, and the controllers into the condition `FeaturesSupported`.
 */
import type { Resource } from '../object.js';
import type { Path } from '../schema/path.js';
import { warning, type Rule } from '../schema/rules.js';
import type { GarageClusterSpec } from './cluster-spec.js';

/** Something that a resource asks for, and that the operator cannot do yet. */
export interface UnsupportedFeature {
  readonly at: Path;
  readonly feature: string;
  /** What happens instead. @default nothing */
  readonly outcome?: string;
}

type Row = readonly [requested: unknown, field: string, feature: string, outcome?: string];

export function unsupportedInCluster({ spec }: Resource<GarageClusterSpec>): UnsupportedFeature[] {
  return featuresOf([]);
}

function featuresOf(rows: readonly Row[]): UnsupportedFeature[] {
  return rows
    .filter(([requested]) => requested)
    .map(([, field, feature, outcome]) => ({
      at: ['spec', ...field.split('.')],
      feature,
      outcome,
    }));
}

export function unsupportedMessage(feature: string, outcome = 'this has no effect'): string {
  return `${feature} is not supported yet, so ${outcome}`;
}

export function warnOfUnsupported<R>(featuresIn: (resource: R) => UnsupportedFeature[]): Rule<R> {
  return {
    check: (self) =>
      featuresIn(self).map(({ at, feature, outcome }) =>
        warning(at, unsupportedMessage(feature, outcome)),
      ),
  };
}
