import * as z from 'zod';
import { webhookDefault } from '../schema/defaults.js';
import { positive, text } from '../schema/fields.js';
import { invariant, withRules } from '../schema/rules.js';
import { localRef } from './references.js';

export const MEMCACHED_PORT = 11211;

const BACKEND = 'dogpile.cache.pymemcache';
const NO_LINE_BREAK = 'must not contain a newline or carriage return';

export const cache = withRules(
  z.object({
    clusterRef: localRef
      .optional()
      .describe(`A Memcached whose Service has this name and the port ${MEMCACHED_PORT}.`),
    servers: z
      .array(text.regex(/^[^\n\r]*$/, NO_LINE_BREAK))
      .optional()
      .describe('Servers as `host:port`. An empty list counts as unset.'),
    backend: webhookDefault(text.default(BACKEND), BACKEND).describe('Has no effect.'),
    replicas: positive.default(3).describe('Has no effect.'),
  }),
  invariant({
    cel: 'has(self.clusterRef) != (has(self.servers) && self.servers.size() > 0)',
    message: 'exactly one of clusterRef or servers must be set',
    holds: ({ clusterRef, servers = [] }) => (clusterRef !== undefined) !== servers.length > 0,
  }),
  invariant({
    cel: String.raw`!has(self.clusterRef) || !self.clusterRef.name.matches('[\r\n]')`,
    message: NO_LINE_BREAK,
    at: ['clusterRef', 'name'],
    holds: ({ clusterRef }) => !/[\r\n]/.test(clusterRef?.name ?? ''),
  }),
);

export type CacheSpec = z.output<typeof cache>;
