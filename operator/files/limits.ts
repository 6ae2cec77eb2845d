const MIB = 1024 * 1024;

/** The largest file, and the most that its aliases may add to it. */
export const MAX_BYTES = 16 * MIB;
export const MAX_SIZE = `${MAX_BYTES / MIB} MiB`;

export const MAX_DEPTH = 200;
export const TOO_DEEP = `nested deeper than the limit of ${MAX_DEPTH} levels`;
