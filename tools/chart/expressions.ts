/**
 * Lets a Helm expression pass through the constructs in the place of a setting's value. The expression
 * travels as text between two marks, and `toTemplate` turns each marked string into a template action.
 */
import { stringify } from 'yaml';

const MARKED = /⟦(.*?)⟧/g;

// Kubernetes reads YAML 1.1, where more words need quotes.
const YAML_STYLE = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 100 } as const;

/** Returns the text that stands for a Helm expression, such as `.Values.image`. */
export function expression(source: string): string {
  return `⟦${source}⟧`;
}

/** Returns the lines of YAML for a value that may hold expressions. */
export function toTemplate(value: unknown): string[] {
  const actions: string[] = [];
  const replace = (_: unknown, node: unknown): unknown =>
    typeof node === 'string' && /⟦|\{\{/.test(node)
      ? `TEMPLATE_ACTION_${actions.push(actionFor(node)) - 1}`
      : node;
  return stringify(value, replace, YAML_STYLE)
    .replace(/TEMPLATE_ACTION_(\d+)/g, (_, index: string) => actions[Number(index)] ?? '')
    .trimEnd()
    .split('\n');
}

/**
 * Every value is written as JSON, so that no text of a user's can change the YAML around it. Text with
 * braces of its own, such as an alert's summary, becomes a string that Helm leaves alone.
 */
function actionFor(text: string): string {
  const sources = [...text.matchAll(MARKED)].map(([, source = '']) => source);
  if (sources.length === 0) return `{{ ${JSON.stringify(text)} | toJson }}`;
  if (text === expression(sources.join())) return `{{ ${sources.join()} | toJson }}`;
  const format = JSON.stringify(text.replaceAll('%', '%%').replace(MARKED, '%v'));
  const args = sources.map((source) => (source.includes(' ') ? `(${source})` : source));
  return `{{ printf ${format} ${args.join(' ')} | toJson }}`;
}
