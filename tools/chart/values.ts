/** Derives the chart's values.yaml and values.schema.json from the schema of the install settings. */
import { DEFAULT_NAMESPACE } from '../../constructs/install/names.js';
import { operatorSettings } from '../../constructs/install/settings.js';
import { fieldOf } from '../../crds/schema/annotations.js';
import { flag } from '../../crds/schema/fields.js';
import { toOpenApi } from '../../crds/schema/openapi.js';
import { forEditors } from '../generate/editor-schema.js';

const chartValues = operatorSettings.extend({
  namespace: operatorSettings.shape.namespace
    .unwrap()
    .optional()
    .describe(
      `for the operator and its state: the release's, or ${DEFAULT_NAMESPACE} for "default"`,
    ),
  crds: flag
    .default(true)
    .describe('install the CRDs and the Namespace, which outlast the release'),
});

export function valuesSchema(): object {
  const { properties, ...schema } = toOpenApi(chartValues, forEditors);
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    ...schema,
    // Helm hands `global` to every chart that is a part of another.
    properties: { ...properties, global: { type: 'object' } },
  };
}

/** A value without a default is listed in a comment, since leaving it out differs from any value. */
export function valuesFile(): string[] {
  return Object.entries(chartValues.shape).flatMap(([key, schema]) => {
    const { schemaDefault, required } = fieldOf(schema);
    const description = `# ${key}${required ? ' (required)' : ''}: ${schema.description ?? ''}`;
    const value = schemaDefault === undefined ? [] : [`${key}: ${JSON.stringify(schemaDefault)}`];
    return ['', description, ...value];
  });
}
