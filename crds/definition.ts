import type { PrinterColumn, ServedKind } from './family.js';
import { groupOf, versionOf } from './kinds.js';
import type { KubeObject } from './object.js';
import { toOpenApi } from './schema/openapi.js';

const READY: PrinterColumn = {
  name: 'Ready',
  type: 'string',
  jsonPath: ".status.conditions[?(@.type=='Ready')].status",
};
const AGE: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** The CustomResourceDefinition of a kind. */
export function definitionOf(served: ServedKind): KubeObject & { readonly spec: object } {
  const { apiVersion, kind, plural, description, schemas, validations, shortNames } = served;
  const group = groupOf(apiVersion);
  const openAPIV3Schema = {
    description,
    type: 'object',
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: { description: 'What you ask for.', ...toOpenApi(schemas.spec) },
      status: {
        description: 'What the operator found.',
        // The defaults inside status apply only once status itself exists.
        default: schemas.status.parse({}),
        ...toOpenApi(schemas.status),
      },
    },
    ...(validations.length > 0 && { 'x-kubernetes-validations': validations }),
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(shortNames && { shortNames }),
      },
      scope: served.namespaced ? 'Namespaced' : 'Cluster',
      versions: [
        {
          name: versionOf(apiVersion),
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [READY, ...served.columns, AGE],
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}
