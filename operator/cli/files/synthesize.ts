/**
 * Renders the children of resources from files alone, with each kind's `Renderer`. `synth` prints
 * the result, and `validate` checks its size.
 */
import { randomBytes } from 'node:crypto';
import { App, Chart } from 'cdk8s';
import { attempt, type InputError } from '../../../constructs/config/input-error.js';
import { sizeViolation } from '../../../constructs/config/size.js';
import { type SourceObject, type Sources, sourcesOf } from '../../../constructs/config/sources.js';
import type { RenderContext, Renderer } from '../../../constructs/renderer.js';
import { isKind } from '../../../crds/kinds.js';
import { idOf, type KubeObject, type Resource } from '../../../crds/object.js';
import type { Loaded } from './load.js';
import { isError, type Problem } from './problem.js';
import { providedSecrets } from './providers.js';
import type { Located } from './read.js';
import { type FileSource, sourceObjects } from './source-objects.js';

/** The children of all resources are held in memory until they are printed. */
const MAX_OUTPUT_MIB = 64;

export interface SynthesisOptions extends Pick<
  RenderContext,
  'operatorNamespace' | 'operatorImage' | 'settings' | 'hashKey'
> {
  /** The namespace for objects that name none. */
  readonly namespace: string;
  /** Adds to the Secrets and ConfigMaps that the files hold for a namespace. */
  readonly completeSources?: (sources: Sources) => Sources;
  /** Finds the problems of the inputs, and renders no children. */
  readonly checkOnly?: boolean;
}

export interface SynthesisProblem extends Problem {
  readonly exceedsLimit?: boolean;
  /** This is present if an input is the cause. */
  readonly cause?: InputError;
  /** Whether the input is absent only until another controller has made it. */
  readonly isProvided?: boolean;
}

export interface SynthesisResult {
  /** This is empty if one of the problems is an error. */
  readonly children: readonly SourceObject[];
  readonly problems: readonly SynthesisProblem[];
}

interface Task {
  readonly resource: Located<Resource>;
  readonly renderer: Renderer;
}

interface InputFiles {
  readonly sourcesById: ReadonlyMap<string, FileSource>;
  /** The ids of the Secrets that objects in the files have other controllers make. */
  readonly provided: ReadonlySet<string>;
}

/** Yields the children of each resource that has any, from the files alone. */
export function* synthesize(
  loaded: Loaded,
  renderers: readonly Renderer[],
  {
    namespace: fallback,
    completeSources = (sources) => sources,
    checkOnly,
    ...settings
  }: SynthesisOptions,
): Iterable<SynthesisResult> {
  const resources = loaded.resources.map((located) => withNamespace(located, fallback));
  const others = loaded.others.map((located) => withNamespace(located, fallback));
  const sources = sourceObjects(others);
  const files = {
    sourcesById: new Map(sources.map((source) => [idOf(source.object), source])),
    provided: providedSecrets(others.map(objectOf)),
  };
  const tasks = resources.flatMap((resource) => {
    const renderer = renderers.find(({ kind }) => isKind(resource.object, kind));
    return renderer ? { resource, renderer } : [];
  });

  const randomKey = randomBytes(32).toString('base64url');

  function contextsWith(shared: readonly SourceObject[]): (task: Task) => RenderContext {
    const common = { ...settings, randomKey, others: others.map(objectOf) };
    const resourcesIn = byNamespace(resources.map(objectOf));
    const sourcesIn = byNamespace([...shared, ...sources.map(objectOf)]);
    const built = new Map<string | undefined, RenderContext>();
    const inNamespace = (namespace: string | undefined): RenderContext => {
      const context = built.get(namespace) ?? {
        ...common,
        inNamespace,
        resources: resourcesIn.get(namespace) ?? [],
        sources: completeSources(sourcesOf(sourcesIn.get(namespace) ?? [])),
      };
      built.set(namespace, context);
      return context;
    };
    return ({ resource }) => inNamespace(resource.object.metadata.namespace);
  }

  const initialContextOf = contextsWith([]);
  const contextOf = contextsWith(
    tasks.flatMap((task) => renderSharedSecrets(task, initialContextOf(task))),
  );
  let outputBytes = 0;
  for (const task of tasks) {
    const context = contextOf(task);
    const problems = problemsOf(task, context, files);
    const result =
      checkOnly || problems.some(isError)
        ? { children: [], problems }
        : render(task, context, problems);
    yield result;
    outputBytes += JSON.stringify(result.children).length;
    if (outputBytes > MAX_OUTPUT_MIB * 1024 * 1024) {
      const message = `takes the children of all resources over the limit of ${MAX_OUTPUT_MIB} MiB`;
      yield { children: [], problems: [overLimit(task.resource, message)] };
      return;
    }
  }
}

function renderSharedSecrets({ resource, renderer }: Task, context: RenderContext): SourceObject[] {
  if (!renderer.renderSharedSecrets) return [];
  const chart = new Chart(new App(), 'Chart');
  // An InputError is ignored here, because `problemsOf` reports it for this resource later.
  attempt(() => renderer.renderSharedSecrets?.(chart, resource.object, context));
  return chart.toJson() as SourceObject[];
}

function problemsOf(
  { resource, renderer }: Task,
  context: RenderContext,
  files: InputFiles,
): SynthesisProblem[] {
  const { object } = resource;
  return [
    ...(renderer.warnings?.(object, context) ?? []).map((text) =>
      problemOf(resource, 'warning', text),
    ),
    ...(renderer.inputWarnings?.(object, context) ?? []).flatMap((cause) =>
      explain(cause, 'warning', resource, files),
    ),
    ...renderer
      .problems(object, context)
      .flatMap((cause) => explain(cause, 'error', resource, files)),
  ].filter(({ severity, isProvided }: SynthesisProblem) => severity === 'error' || !isProvided);
}

function render(
  { resource, renderer }: Task,
  context: RenderContext,
  warnings: readonly SynthesisProblem[],
): SynthesisResult {
  const chart = new Chart(new App(), 'Chart');
  renderer.render(chart, resource.object, context);
  const children = chart.toJson() as SourceObject[];
  const oversized = children
    .flatMap((child) => sizeViolation(child) ?? [])
    .map((message) => overLimit(resource, message));
  return { children: oversized.length > 0 ? [] : children, problems: [...warnings, ...oversized] };
}

function objectOf<T extends KubeObject>({ object }: Located<T>): T {
  return object;
}

function byNamespace<T extends KubeObject>(objects: readonly T[]): Map<string | undefined, T[]> {
  const groups = new Map<string | undefined, T[]>();
  for (const object of objects) {
    const group = groups.get(object.metadata.namespace) ?? [];
    group.push(object);
    groups.set(object.metadata.namespace, group);
  }
  return groups;
}

/**
 * Reports an error at the Secret or ConfigMap if the files have it, and otherwise at the resource.
 */
function explain(
  error: InputError,
  severity: Problem['severity'],
  resource: Located,
  { sourcesById, provided }: InputFiles,
): readonly SynthesisProblem[] {
  const { kind, name, key = '' } = error.input;
  const { namespace } = resource.object.metadata;
  const id = idOf({ kind, metadata: { name, namespace } });
  const source = sourcesById.get(id);
  if (source?.problems.length) return source.problems.map((each) => ({ ...each, cause: error }));

  const hint = `; add it to the files, in the namespace "${namespace ?? ''}"`;
  const message = error.message + (error.problem === 'MissingObject' ? hint : '');
  const exceedsLimit = error.problem === 'TooLarge';
  const problem = { ...problemOf(resource, severity, message), exceedsLimit, cause: error };
  if (!source) return [{ ...problem, isProvided: provided.has(id) }];
  const field = Object.hasOwn(source.object.stringData ?? {}, key) ? 'stringData' : 'data';
  return [{ ...problem, file: source.file, line: source.lineOf([field, key]) }];
}

function overLimit(resource: Located, message: string): SynthesisProblem {
  return { ...problemOf(resource, 'error', message), exceedsLimit: true };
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

export function withNamespace<T extends Located>(located: T, fallback: string): T {
  const { metadata } = located.object;
  if (metadata.namespace) return located;
  const object: KubeObject = { ...located.object, metadata: { ...metadata, namespace: fallback } };
  return { ...located, object };
}
