import { renderYaml, type SourceObject } from '../../constructs/config/index.js';
import { renderers } from '../../constructs/families.js';
import { families, familiesInFiles } from '../../crds/families.js';
import { formatProblem, isError, loadFiles } from '../files/index.js';
import { loadSettings } from '../files/settings.js';
import { settle, type SettleOptions } from '../files/settle.js';

/** Not base64, so the API server refuses masked output rather than storing it. */
const MASK = '***';

export interface SynthOptions extends SettleOptions {
  readonly showSecrets?: boolean;
}

/** Prints the settled children of every resource, or none at all if one cannot be rendered. */
export async function synth(paths: readonly string[], options: SynthOptions): Promise<void> {
  const settings = await loadSettings(families, options);
  const loaded = await loadFiles(paths, familiesInFiles);
  const settled = loaded.problems.some(isError)
    ? []
    : settle(loaded, renderers, { ...options, settings });
  const problems = [...loaded.problems, ...settled.flatMap((result) => result.problems)];
  for (const line of new Set(problems.map(formatProblem))) console.error(line);
  if (problems.some(isError)) {
    process.exitCode = 1;
    return;
  }
  if (settled.length === 0) {
    const wanted = renderers.map(({ kind }) => kind.kind).join(' or ');
    throw new Error(`the files hold no ${wanted}, so there is nothing to print`);
  }

  const children = settled.flatMap(({ chart }) => (chart?.toJson() ?? []) as SourceObject[]);
  const shown = options.showSecrets ? children : children.map(masked);
  process.stdout.write(shown.map(renderYaml).join('---\n'));
}

function masked(child: SourceObject): SourceObject {
  if (child.kind !== 'Secret') return child;
  const keys = Object.keys(child.data ?? {});
  return { ...child, data: Object.fromEntries(keys.map((key) => [key, MASK])) };
}
