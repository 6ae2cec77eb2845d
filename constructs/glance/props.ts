/** The shapes of the props that several of Glance's constructs take. */
import * as z from 'zod';
import { nonEmpty } from '../../crds/schema/fields.js';
import { isRecord, type Path, valueAt } from '../../crds/schema/path.js';

/** Recognizes an admitted resource by a field that admission fills in or requires. */
function resultOf(define: string, field: Path): z.ZodType {
  return z.custom(
    (value) => isRecord(valueAt(value, ['metadata'])) && isRecord(valueAt(value, field)),
    { error: ({ input }) => (input === undefined ? undefined : `must be what ${define} returns`) },
  );
}

export const named = z.object({ name: nonEmpty });

export const secretValue = named.extend({ key: nonEmpty });

export const resourceProps = z.object({
  resource: resultOf('defineGlance', ['spec', 'deployment']),
});

export const backendsProps = resourceProps.extend({
  backends: z.array(resultOf('defineBackend', ['spec', 'glanceRef'])),
});

export const credentialProps = resourceProps.extend({ sources: z.object({}) });
