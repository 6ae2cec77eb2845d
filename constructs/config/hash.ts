import { createHash } from 'node:crypto';
import { sortedEntries } from './sections.js';

/** File contents by file name. */
export type Files = Readonly<Record<string, string>>;

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** Eight hex digits, enough to tell the versions of one object apart. */
export function shortHash(text: string): string {
  return sha256(text).slice(0, 8);
}

/** `<base>-<hash>`. Lengths are hashed too, so no two sets of files give the same input. */
export function hashedName(base: string, files: Files): string {
  const sized = (text: string): string => `${Buffer.byteLength(text)}:${text}`;
  const entries = sortedEntries(files).map(([name, text]) => `${sized(name)}=${sized(text)}\n`);
  return `${base}-${shortHash(entries.join(''))}`;
}

/** JSON with sorted keys, so that the order of a user's map changes no hash. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    item && typeof item === 'object' && !Array.isArray(item)
      ? Object.fromEntries(sortedEntries(item as Record<string, unknown>))
      : item,
  );
}
