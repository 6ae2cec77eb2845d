import type { LabelSelector } from '../schema/kubernetes.generated.js';
import { type FieldIssue, invalid } from '../schema/rules.js';

const TAKES_VALUES = new Map(
  Object.entries({ In: true, NotIn: true, Exists: false, DoesNotExist: false }),
);

export function* checkExpressions({ matchExpressions = [] }: LabelSelector): Iterable<FieldIssue> {
  for (const [index, { operator, values = [] }] of matchExpressions.entries()) {
    if (TAKES_VALUES.get(operator) === values.length > 0) continue;
    const message = 'must be In or NotIn with values, or Exists or DoesNotExist without';
    yield invalid(['matchExpressions', index, 'operator'], message);
  }
}

/** Refuses text that is no label, and that would change the meaning of {@link formatSelector}'s result. */
export function* checkLabelText({
  matchLabels = {},
  matchExpressions = [],
}: LabelSelector): Iterable<FieldIssue> {
  const keys = [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)];
  const values = [
    ...Object.values(matchLabels),
    ...matchExpressions.flatMap((each) => each.values ?? []),
  ];
  const wrong = [
    ...keys.filter((key) => !/^[-\w./]+$/.test(key)),
    ...values.filter((value) => !/^[-\w.]*$/.test(value)),
  ];
  for (const text of wrong) yield invalid([], `${JSON.stringify(text)} cannot be part of a label`);
}

/** Returns a selector in the form that a list request takes. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (values.length > 0) return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...Object.entries(matchLabels).map((label) => label.join('=')), ...expressions].join(',');
}
