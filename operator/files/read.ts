import type { KubeObject } from '../../crds/object.js';
import { isRecord, type Path } from '../../crds/schema/path.js';
import { nearest } from '../../crds/values/suggest.js';
import { Unreadable, type Problem } from './problem.js';
import { filesOf, readText, STDIN } from './sources.js';
import { splitDocuments } from './split.js';
import { parseTree } from './syntax.js';
import { lineOf, ValueReader } from './values.js';

/** An object, and where it was written. */
export interface Located<T extends KubeObject = KubeObject> {
  readonly object: T;
  readonly file: string;
  /** The line of a field, or of its nearest parent if the field is not written out. */
  readonly lineOf: (path?: Path) => number;
}

export interface Reading {
  readonly objects: Located[];
  readonly problems: Problem[];
}

/**
 * Reads files, folders and `-` as kubectl does. Only `apiVersion` and `kind` are checked, and that
 * `metadata` is a map.
 */
export async function readObjects(paths: readonly string[]): Promise<Reading> {
  const readings: Reading[] = [];
  const giveUp = (file: string) => (error: unknown) => {
    readings.push({ objects: [], problems: [problemOf(error, file)] });
    return [];
  };
  for (const path of new Set(paths)) {
    for (const file of await filesOf(path).catch(giveUp(path))) {
      const name = nameOf(file);
      await readText(file).then((text) => readings.push(parseObjects(text, name)), giveUp(name));
    }
  }
  const objects = readings.flatMap((reading) => reading.objects);
  const problems = readings.flatMap((reading) => reading.problems);
  // A failed export leaves nothing, and must not pass for a good one.
  if (objects.length + problems.length === 0) {
    problems.push({
      severity: 'error',
      file: paths.map(nameOf).join(', '),
      message: 'holds no objects',
    });
  }
  return { objects, problems };
}

export function parseObjects(text: string, file: string): Reading {
  const objects: Located[] = [];
  const problems: Problem[] = [];
  const values = new ValueReader((message, line) => {
    problems.push({ severity: 'warning', file, line, message });
  });

  function collect(value: unknown, line: number, implied: object = {}): void {
    const object = isRecord(value) ? { ...implied, ...value } : value;
    const flaw = flawOf(object);
    if (flaw) {
      problems.push({ severity: 'error', file, line, message: flaw });
      return;
    }
    const { apiVersion, kind, items, metadata } = object as KubeObject & { items?: unknown };
    if (kind.endsWith('List') && Array.isArray(items)) {
      // The API server leaves the kind off the items of a typed list.
      const itemType = kind === 'List' ? {} : { apiVersion, kind: kind.replace(/List$/, '') };
      items.forEach((item, index) => collect(item, lineOf(items, [index]) ?? line, itemType));
    } else if (kind !== 'List') {
      objects.push({
        object: { ...(object as KubeObject), metadata: { ...metadata } },
        file,
        lineOf: (path = []) => lineOf(value, path) ?? line,
      });
    }
  }

  for (const piece of splitDocuments(text)) {
    try {
      const tree = parseTree(piece);
      const value = values.read(tree);
      if (value !== null) collect(value, tree.lineAt(tree.root?.range[0] ?? 0));
    } catch (error) {
      problems.push(problemOf(error, file));
    }
  }
  return { objects, problems };
}

function nameOf(file: string): string {
  return file === STDIN ? '<stdin>' : file;
}

function flawOf(object: unknown): string | undefined {
  if (Array.isArray(object)) {
    return 'a list is not a Kubernetes object; separate objects with "---" or use kind: List';
  }
  if (!isRecord(object)) return 'not a Kubernetes object: expected a map with apiVersion and kind';
  for (const field of ['apiVersion', 'kind']) {
    if (typeof object[field] === 'string' && object[field] !== '') continue;
    if (object[field]) return `${field}: must be text`;
    const others = Object.keys(object).filter((key) => key !== field);
    const typo = nearest(field, others);
    return `${field}: is required${typo ? `; is "${typo}" a misspelling of it?` : ''}`;
  }
  if (object.kind === 'List' && !('items' in object && Array.isArray(object.items ?? []))) {
    return 'items: a List needs a list of objects here';
  }
  return isRecord(object.metadata ?? {}) ? undefined : 'metadata: must be a map';
}

function problemOf(error: unknown, file: string): Problem {
  if (!(error instanceof Unreadable)) throw error;
  return { severity: 'error', file, line: error.line, message: error.message };
}
