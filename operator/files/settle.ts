import { App, Chart } from 'cdk8s';
import { attempt, type InputError } from '../../constructs/config/input-error.js';
import { type SourceObject, sourcesOf } from '../../constructs/config/sources.js';
import type { Renderer, Surroundings } from '../../constructs/renderer.js';
import { isKind } from '../../crds/kinds.js';
import type { KubeObject, Resource } from '../../crds/object.js';
import type { Loaded } from './load.js';
import { isError, type Problem } from './problem.js';
import type { Located } from './read.js';
import { sourceObjects, type FileSource } from './source-objects.js';

export interface SettleOptions extends Pick<Surroundings, 'operatorNamespace' | 'settings'> {
  /** For objects that name none. */
  readonly namespace: string;
}

export interface Settled {
  readonly resource: Located<Resource>;
  /** Its children. Absent if an error stands in the way. */
  readonly chart?: Chart;
  readonly problems: Problem[];
}

/** The children of each resource that has any, from the files alone. */
export function settle(
  loaded: Loaded,
  renderers: readonly Renderer[],
  { namespace: fallback, ...settings }: SettleOptions,
): Settled[] {
  const resources = loaded.resources.map((located) => placed(located, fallback));
  const others = loaded.others.map((located) => placed(located, fallback));
  const sources = sourceObjects(others);

  const tasks = resources.flatMap((resource) => {
    const renderer = renderers.find(({ kind }) => isKind(resource.object, kind));
    return renderer ? { resource, renderer } : [];
  });
  const surroundingsOf = (resource: Located, supplied: readonly SourceObject[]): Surroundings => ({
    ...settings,
    resources: resources.map(objectOf).filter(isNear(resource)),
    others: others.map(objectOf),
    sources: sourcesOf([...supplied, ...sources.map(objectOf)].filter(isNear(resource))),
  });
  const supplied = tasks.flatMap(({ resource, renderer }) => {
    if (!renderer.supply) return [];
    const chart = new Chart(new App(), 'Chart');
    // Its own turn below reports what this throws.
    attempt(() => renderer.supply?.(chart, resource.object, surroundingsOf(resource, [])));
    return chart.toJson() as SourceObject[];
  });

  return tasks.map(({ resource, renderer }) => {
    const surroundings = surroundingsOf(resource, supplied);
    const near = sources.filter(({ object }) => isNear(resource)(object));
    const warnings = renderer.warnings?.(resource.object, surroundings) ?? [];
    const problems = [
      ...warnings.map((message) => problemOf(resource, 'warning', message)),
      ...renderer
        .problems(resource.object, surroundings)
        .flatMap((error) => explain(error, resource, near)),
    ];
    if (problems.some(isError)) return { resource, problems };

    const chart = new Chart(new App(), 'Chart');
    renderer.render(chart, resource.object, surroundings);
    return { resource, chart, problems };
  });
}

function objectOf<T extends KubeObject>({ object }: Located<T>): T {
  return object;
}

function isNear({ object }: Located): (other: KubeObject) => boolean {
  return ({ metadata }) => metadata.namespace === object.metadata.namespace;
}

/** Points at the Secret or ConfigMap where the files have it, and at the resource otherwise. */
function explain(error: InputError, resource: Located, sources: readonly FileSource[]): Problem[] {
  const { kind, name, key = '' } = error.input;
  const source = sources.findLast(
    ({ object }) => object.kind === kind && object.metadata.name === name,
  );
  if (source?.problems.length) return [...source.problems];

  const hint = `; add it to the files, in the namespace "${resource.object.metadata.namespace ?? ''}"`;
  const message = error.message + (error.problem === 'MissingObject' ? hint : '');
  const problem = problemOf(resource, 'error', message);
  if (!source) return [problem];
  const field = Object.hasOwn(source.object.stringData ?? {}, key) ? 'stringData' : 'data';
  return [{ ...problem, file: source.file, line: source.lineOf([field, key]) }];
}

export function problemOf(at: Located, severity: Problem['severity'], message: string): Problem {
  const { kind, metadata } = at.object;
  return {
    severity,
    file: at.file,
    line: at.lineOf(),
    message: `${kind}/${metadata.name}: ${message}`,
  };
}

export function placed<T extends Located>(located: T, fallback: string): T {
  const { metadata } = located.object;
  if (metadata.namespace) return located;
  const object: KubeObject = { ...located.object, metadata: { ...metadata, namespace: fallback } };
  return { ...located, object };
}
