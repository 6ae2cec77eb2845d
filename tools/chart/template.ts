/**
 * Writes a Helm template that gives whatever the constructs give. It walks the objects of the variant
 * that has every family and setting. A field that changes when a setting is left out becomes an `if`
 * on that setting, and a field that only some families have becomes an `if` on those.
 */
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../crds/schema/path.js';
import { toTemplate } from './expressions.js';
import { CONDITIONS, FAMILIES, objectsOf } from './variants.js';

/** A field, with what the `if`s around it have established. */
interface Place {
  readonly path: readonly string[];
  readonly given: readonly string[];
  readonly without: readonly string[];
  /** At least one of these families is served. */
  readonly families: readonly string[];
}

/** The three places in which YAML can have a value. */
type Slot = 'document' | 'item' | { readonly key: string };

/** Returns the template of each group of objects, such as `Access`, by its name. */
export function runtimeTemplates(): Map<string, string[]> {
  const groups = Object.keys(objectsOf({ kinds: FAMILIES, without: [] }));
  return new Map(
    groups.map((group) => {
      const place = { path: [group], given: [], without: [], families: FAMILIES };
      return [group, guarded(place, (inner) => children(inner, () => 'document'))];
    }),
  );
}

export function ifAnyOf(families: readonly string[]): string {
  const tests = families.map((name) => `has "${name}" .Values.kinds`);
  return tests.length === 1 ? tests.join() : `or (${tests.join(') (')})`;
}

export function conditional(test: string, then: string[], otherwise: string[] = []): string[] {
  if (then.length === 0) return otherwise.length > 0 ? conditional(`not (${test})`, otherwise) : [];
  const alternative = otherwise.length > 0 ? ['{{- else }}', ...otherwise] : [];
  return [`{{- if ${test} }}`, ...then, ...alternative, '{{- end }}'];
}

/** Wraps what `write` returns in the conditions under which the field exists and has that shape. */
function guarded(place: Place, write: (place: Place) => string[]): string[] {
  const node = valueAt(place);
  const decisive = undecided(place).find(([key]) => !fitsInto(valueAt(omit(place, key)), node));
  if (decisive) {
    const [key, test] = decisive;
    const withSetting = { ...place, given: [...place.given, key] };
    return conditional(test, guarded(withSetting, write), guarded(omit(place, key), write));
  }
  if (node === undefined) return [];
  const families = place.families.filter((name) => valueAt(place, [name]) !== undefined);
  if (families.length === 0) throw new Error(`No one family accounts for ${place.path.join(' ')}.`);
  const lines = write({ ...place, families });
  return families.length < place.families.length ? conditional(ifAnyOf(families), lines) : lines;
}

function children(place: Place, slotOf: (id: string) => Slot): string[] {
  return [...membersOf(valueAt(place)).keys()].flatMap((id) =>
    guarded({ ...place, path: [...place.path, id] }, (inner) => field(inner, slotOf(id))),
  );
}

function field(place: Place, slot: Slot): string[] {
  const node = valueAt(place);
  const variants = [
    ...undecided(place).map(([key]) => valueAt(omit(place, key))),
    ...place.families.map((name) => valueAt(place, [name])),
  ];
  if (variants.every((variant) => isDeepStrictEqual(variant, node))) {
    if (slot === 'document') return ['---', ...toTemplate(node)];
    return toTemplate(slot === 'item' ? [node] : { [slot.key]: node });
  }
  if (membersOf(node).size === 0) {
    throw new Error(
      `The families disagree on ${place.path.join(' ')}: repeat that in variants.ts.`,
    );
  }
  const body = Array.isArray(node)
    ? [...children(place, () => 'item'), ...emptyList(place)]
    : children(place, (key) => ({ key }));
  if (slot === 'document') return ['---', ...body];
  const [first = '', ...rest] = body.map((line) => `  ${line}`);
  if (slot !== 'item') return [`${slot.key}:`, first, ...rest];
  return first.startsWith('  {{') ? ['-', first, ...rest] : [`-${first.slice(1)}`, ...rest];
}

/** YAML would read a list from which every item was left out as null. */
function emptyList(place: Place): string[] {
  const filling = place.families.filter((name) => membersOf(valueAt(place, [name])).size > 0);
  return filling.length < place.families.length ? conditional(ifAnyOf(filling), [], ['[]']) : [];
}

/** Says whether `variant` is `node` with, at most, some of its members changed or left out. */
function fitsInto(variant: unknown, node: unknown): boolean {
  const [few, all] = [membersOf(variant), membersOf(node)];
  if (few.size === 0 || all.size === 0) return isDeepStrictEqual(variant, node);
  return [...few.keys()].every((id) => all.has(id));
}

function undecided({ given, without }: Place): [key: string, test: string][] {
  return [...CONDITIONS].filter(([key]) => !given.includes(key) && !without.includes(key));
}

function omit(place: Place, key: string): Place {
  return { ...place, without: [...place.without, key] };
}

function valueAt({ path, without }: Place, kinds: readonly string[] = FAMILIES): unknown {
  return path.reduce<unknown>((node, id) => membersOf(node).get(id), objectsOf({ kinds, without }));
}

const members = new WeakMap<object, Map<string, unknown>>();

/** Returns a map's fields or a list's items, under ids that are the same in every variant. */
function membersOf(node: unknown): Map<string, unknown> {
  if (typeof node !== 'object' || node === null) return new Map();
  const known = members.get(node);
  if (known) return known;
  const entries = Array.isArray(node)
    ? node.map((item, index): [string, unknown] => [idOf(item) ?? String(index), item])
    : Object.entries(node);
  const found = new Map<string, unknown>(entries);
  if (found.size < entries.length) throw new Error(`Items look alike in ${JSON.stringify(node)}.`);
  members.set(node, found);
  return found;
}

/** A flag is known by its name, an RBAC rule by its resources, and any other item by `name`. */
function idOf(item: unknown): string | undefined {
  if (typeof item === 'string') return item.replace(/^(--[^=]+)=.*/, '$1');
  if (!isRecord(item)) return undefined;
  const { name, apiGroups, resources, resourceNames } = item;
  if (typeof name === 'string') return name;
  return resources ? JSON.stringify([apiGroups, resources, resourceNames]) : undefined;
}
