/**
 * Moves the ownership of a spec from another operator's field manager to ours, as kubectl does when an
 * object goes from client-side to server-side apply. Otherwise our first write would be merged with
 * that operator's fields, and its variables and volumes would stay in the pods for good.
 */
import type { KubeObject, ManagedFields } from '../../crds/object.js';

const SPEC = 'f:spec';

/** Returns the new `managedFields`, or undefined if there is nothing to move. */
export function withSpecTransferred(
  { metadata: { managedFields = [] } }: KubeObject,
  from: string | undefined,
  to: string,
): ManagedFields[] | undefined {
  const previous = managedFields.find(
    ({ manager, operation, subresource, fieldsV1 }) =>
      manager === from && operation === 'Update' && !subresource && fieldsV1?.[SPEC],
  );
  if (
    !from ||
    !previous ||
    managedFields.some((each) => each.manager === to && each.operation === 'Apply')
  )
    return undefined;
  const { [SPEC]: spec, ...rest } = previous.fieldsV1 ?? {};
  return [
    ...managedFields.map((each) => (each === previous ? { ...each, fieldsV1: rest } : each)),
    { ...previous, manager: to, operation: 'Apply', fieldsV1: { [SPEC]: spec } },
  ];
}
