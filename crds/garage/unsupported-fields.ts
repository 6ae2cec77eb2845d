/** Fields that are admitted and kept, but that the operator does not act on yet. */
import * as z from 'zod';
import { flag, int32, nonEmpty, stringMap, text } from '../schema/fields.js';
import { childMetadata, optional, refused, secretKeyRef, size } from './fields.js';

const UNSUPPORTED = 'Not acted on yet.';

export function unsupported<S extends z.ZodType>(schema: S): z.ZodOptional<S> {
  return optional(schema, UNSUPPORTED);
}

const texts = z.array(text);

export const publicEndpoint = z.object({
  type: z.enum(['LoadBalancer', 'NodePort', 'ExternalIP', 'Headless']).describe(UNSUPPORTED),
  loadBalancer: unsupported(z.object({ perNode: unsupported(flag), ...childMetadata })),
  nodePort: unsupported(
    z.object({
      externalAddresses: texts.describe(UNSUPPORTED),
      basePort: unsupported(int32.min(30000).max(32767)),
      ...childMetadata,
    }),
  ),
  externalIP: refused(
    z.object({ addressTemplate: unsupported(text), addresses: unsupported(stringMap) }),
    'use rpcPublicAddr',
  ),
});

export const remoteCluster = z.object({
  name: nonEmpty.describe(UNSUPPORTED),
  zone: nonEmpty.describe(UNSUPPORTED),
  connection: z
    .object({
      adminApiEndpoint: nonEmpty.describe(UNSUPPORTED),
      adminTokenSecretRef: unsupported(secretKeyRef),
      storageRpcEndpointTemplate: unsupported(text),
      gatewayRpcEndpointTemplate: unsupported(text),
    })
    .describe(UNSUPPORTED),
  defaultCapacity: refused(size, 'each site states the capacity of its own nodes'),
});
