const MIB = 1024 * 1024;

/** The largest file, and the most that its aliases may add to it. */
export const MAX_BYTES = 16 * MIB;
export const MAX_SIZE = `${MAX_BYTES / MIB} MiB`;

/** Parsing time follows the number of values, which this bounds before any is parsed. */
export const MAX_ENTRIES = 500_000;

export function hasTooManyEntries(text: string): boolean {
  const separator = /[\n,]|[-?] /g;
  let count = 0;
  while (count <= MAX_ENTRIES && separator.test(text)) count += 1;
  return count > MAX_ENTRIES;
}

export const MAX_DEPTH = 200;
export const TOO_DEEP = `nested deeper than the limit of ${MAX_DEPTH} levels`;
