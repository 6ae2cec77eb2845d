import * as z from 'zod';
import { dnsName, text } from '../schema/fields.js';
import { exactlyOneOf, withRules } from '../schema/rules.js';

export const image = withRules(
  z.object({
    repository: text
      .regex(
        /^[a-z0-9]+([._:/-][a-z0-9]+)*$/,
        'must be a lower-case repository without a digest, such as registry.example.com/team/image',
      )
      .describe('The registry and repository, without a tag.'),
    tag: text
      .regex(
        /^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}$/,
        'must be 1 to 128 letters, digits, "_", "." and "-", and not start with "." or "-"',
      )
      .optional()
      .describe('The tag. One that names a release must name `openStackRelease`.'),
    digest: text
      .regex(/^sha256:[a-f0-9]{64}$/, 'must be "sha256:" and 64 lower-case hex digits')
      .optional()
      .describe('The digest, in place of a tag.'),
    pullPolicy: z
      .enum(['Always', 'IfNotPresent', 'Never'])
      .optional()
      .describe('When the kubelet pulls the image, for Jobs too.'),
    pullSecrets: z
      .array(z.object({ name: dnsName.describe('The name of a Secret in the same namespace.') }))
      .optional()
      .describe('Credentials for the registry, for Jobs too.'),
  }),
  exactlyOneOf('tag', 'digest'),
);

export type ImageSpec = z.output<typeof image>;

/** `repository:tag` or `repository@digest`. */
export function imageReference({ repository, tag = '', digest }: ImageSpec): string {
  return digest ? `${repository}@${digest}` : `${repository}:${tag}`;
}
