import { describeViolation } from '../crds/define-kind.js';
import type { AdmissionRequest, ServedKind, Violation } from '../crds/family.js';
import type { ObjectMeta, Resource } from '../crds/object.js';

/** A resource as a user writes it, less `apiVersion` and `kind`. */
export interface ResourceInput<Spec> {
  readonly metadata: Pick<ObjectMeta, 'name' | 'namespace' | 'labels' | 'annotations'>;
  readonly spec: Spec;
}

/** A resource that the API server and the webhooks would refuse. */
export class AdmissionError extends Error {
  override readonly name = 'AdmissionError';

  constructor(
    subject: string,
    readonly violations: readonly Violation[],
  ) {
    super([`${subject} is invalid:`, ...violations.map(describeViolation)].join('\n  '));
  }
}

/**
 * Applies a kind's defaults and rules.
 * @throws AdmissionError with every violation.
 */
export function admit<R extends Resource>(
  served: ServedKind<R>,
  input: ResourceInput<unknown>,
  operation: AdmissionRequest['operation'] = 'create',
): R {
  const { apiVersion, kind } = served;
  const request = { operation, unknownFields: 'refuse' } as const;
  const { resource, violations } = served.admit({ apiVersion, kind, ...input }, request);
  if (resource) return resource;
  // A caller without types may have left out the metadata.
  const { metadata } = input as Partial<typeof input>;
  throw new AdmissionError(`${kind} "${metadata?.name ?? ''}"`, violations);
}
