/** The types of value that Garage's annotations take, each with its parser. */
import { durationToMillis, isDuration } from '../values/duration.js';

export interface ValueType<T> {
  /** Completes the sentence "it must be …". */
  readonly expected: string;
  /** Returns undefined for text that is not a value of this type. */
  parse(text: string): T | undefined;
}

const HASH = /^[\da-f]{64}$/i;
const PEER = /^[\da-f]{64}@(?:\[[\da-f:.]+\]|[\da-z][\da-z.-]*):(\d{1,5})$/i;
const MAX_TOKEN_LENGTH = 253;

function itemsOf(text: string): string[] {
  return [...new Set(text.split(',').map((item) => item.trim()))];
}

/** `false` is understood and asks for nothing, so that a template can always render the line. */
export const flag: ValueType<boolean> = {
  expected: '"true" or "false"',
  parse: (text) => (['true', 'false'].includes(text) ? text === 'true' : undefined),
};

export function oneOf<const T extends string>(...values: T[]): ValueType<T> {
  return {
    expected: `one of ${values.join(', ')}`,
    parse: (text) => values.find((value) => value === text),
  };
}

/** Any text. Only a change of it has a meaning. */
export const token: ValueType<string> = {
  expected: `any text of 1 to ${MAX_TOKEN_LENGTH} characters`,
  parse: (text) => (text.length > 0 && text.length <= MAX_TOKEN_LENGTH ? text : undefined),
};

export const nodeId: ValueType<string> = {
  expected: "the node's id of 64 hex digits",
  parse: (text) => (HASH.test(text) ? text.toLowerCase() : undefined),
};

/** Garage also takes the start of a hash. That is too easy to get wrong for a purge. */
export const blockHashes: ValueType<string[]> = {
  expected: 'block hashes of 64 hex digits, separated by commas',
  parse(text) {
    const hashes = itemsOf(text.toLowerCase());
    return hashes.every((hash) => HASH.test(hash)) ? hashes : undefined;
  },
};

export const flagOrBlockHashes: ValueType<boolean | string[]> = {
  expected: `"true", "false" or ${blockHashes.expected}`,
  parse: (text) => flag.parse(text) ?? blockHashes.parse(text),
};

export const peers: ValueType<string[]> = {
  expected: 'entries of the form <node id of 64 hex digits>@<host>:<port>, separated by commas',
  parse(text) {
    const entries = itemsOf(text);
    const ports = entries.map((entry) => Number(PEER.exec(entry)?.[1]));
    return ports.every((port) => port >= 1 && port <= 65_535) ? entries : undefined;
  },
};

export const durationInMillis: ValueType<number> = {
  expected: 'a duration that is not negative, such as 48h or 90m',
  parse: (text) => (isDuration(text) && !text.startsWith('-') ? durationToMillis(text) : undefined),
};

export const factorChange: ValueType<{ readonly factor: number; readonly force: boolean }> = {
  expected: '"factor=N" or "factor=N,force", where N is from 1 to 7',
  parse(text) {
    const items = itemsOf(text);
    const [first = '', ...extra] = items.filter((item) => item !== 'force');
    const factor = /^factor=([1-7])$/.exec(first)?.[1];
    if (!factor || extra.length > 0) return undefined;
    return { factor: Number(factor), force: items.includes('force') };
  },
};

export const poolMember: ValueType<{ pool: string; host: string }> = {
  expected: 'a pool and a Kubernetes Node, such as local/worker-a',
  parse(text) {
    const [, pool, host] = /^([-a-z0-9.]+)\/([-a-z0-9.]+)$/.exec(text) ?? [];
    return pool && host ? { pool, host } : undefined;
  },
};

export const poolMemberWithId: ValueType<{ pool: string; host: string; id: string }> = {
  expected: 'a pool, a Kubernetes Node and a node id of 64 hex digits, joined by "/"',
  parse(text) {
    const end = text.lastIndexOf('/');
    const [member, id] = [poolMember.parse(text.slice(0, end)), nodeId.parse(text.slice(end + 1))];
    return member && id ? { ...member, id } : undefined;
  },
};
