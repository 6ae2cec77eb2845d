import type { ServedKind } from '../../crds/family.js';
import { metadata } from '../../crds/schema/metadata.js';
import { defaultOf, toOpenApi, type Rewrite } from '../../crds/schema/openapi.js';

/** Drops what only Kubernetes understands, and closes objects so that a misspelt field shows. */
export const forEditors: Rewrite = (node, field) => {
  const { format, ...rest } = node;
  const keywords = Object.entries(rest).filter(([key]) => !key.startsWith('x-kubernetes-'));
  const isClosed = node.type === 'object' && !node.additionalProperties;
  return {
    ...Object.fromEntries(keywords),
    ...(isClosed ? { additionalProperties: false } : {}),
    default: defaultOf(field),
  };
};

/** Returns the JSON Schema of a whole manifest. It cannot express the rules between fields. */
export function editorSchema({ apiVersion, kind, description, schemas }: ServedKind): object {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: kind,
    description,
    type: 'object',
    required: ['apiVersion', 'kind', 'metadata', 'spec'],
    additionalProperties: false,
    properties: {
      apiVersion: { const: apiVersion },
      kind: { const: kind },
      metadata: toOpenApi(metadata, forEditors),
      spec: toOpenApi(schemas.spec, forEditors),
      status: { type: 'object' },
    },
  };
}
