/**
 * A node that replaces another is named after it, with `-cycle`, then `-cycle2` and so on. It needs a
 * name that was never used, because claims of an earlier node would bring that identity back.
 */
import { podNameOf } from '../../../../../constructs/garage/names.js';
import type { KubeObject } from '../../../../../crds/object.js';

/** The upstream operator repeats `-cycle` for each replacement, which this matches too. */
const CYCLE_SUFFIX = /(?:-cycle\d*)+$/;

export function originalNameOf(name: string): string {
  return name.replace(CYCLE_SUFFIX, '');
}

/** Counts the cycles that have led to a node of this name. */
export function generationOf(name: string): number {
  const counts = name.slice(originalNameOf(name).length).split('-cycle').slice(1);
  return counts.reduce((sum, count) => sum + Number(count || 1), 0);
}

/** Returns those of `names` that belong to the same original node as `name`, oldest first. */
export function generationsOf(name: string, names: readonly string[]): string[] {
  const original = originalNameOf(name);
  return names
    .filter((other) => originalNameOf(other) === original)
    .sort((a, b) => generationOf(a) - generationOf(b));
}

export function nextNameOf(name: string, usedNames: readonly string[]): string {
  const generation = 1 + Math.max(...generationsOf(name, [name, ...usedNames]).map(generationOf));
  return `${originalNameOf(name)}-cycle${generation === 1 ? '' : generation}`;
}

export function metadataClaimNameOf(node: string): string {
  return `metadata-${podNameOf(node)}`;
}

/** Returns the names of the GarageNodes whose metadata is on one of these claims. */
export function nodeNamesOf(claims: readonly KubeObject[]): string[] {
  return claims.flatMap(({ metadata }) => /^metadata-(.+)-0$/.exec(metadata.name)?.[1] ?? []);
}
