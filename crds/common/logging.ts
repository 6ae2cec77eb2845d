import * as z from 'zod';
import { webhookDefault } from '../schema/defaults.js';
import { flag, lineMapOf } from '../schema/fields.js';
import { invariant, withRules } from '../schema/rules.js';

const level = z.enum(['DEBUG', 'INFO', 'WARNING', 'ERROR', 'CRITICAL']);

export const logging = z.object({
  format: webhookDefault(z.enum(['text', 'json']).default('text'), 'text').describe(
    'The format of the lines on standard error.',
  ),
  level: webhookDefault(level.default('INFO'), 'INFO').describe('The level of the root logger.'),
  debug: webhookDefault(flag, false).describe("oslo.log's `debug` option."),
  perLoggerLevels: withRules(
    lineMapOf(level),
    invariant({
      cel: "!('' in self)",
      message: 'a logger name must not be empty',
      holds: (self) => !Object.hasOwn(self, ''),
    }),
  )
    .optional()
    .describe("Levels by logger name. They replace oslo.log's own list."),
});

export type LoggingSpec = z.output<typeof logging>;
