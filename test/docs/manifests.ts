/**
 * Checks the YAML blocks of the manual. A document with a `kind` is checked as `validate` checks
 * it. One without is a fragment, and must be valid when it is merged into a minimal resource.
 */
import { readFileSync } from 'node:fs';
import { operatorSettings } from '../../constructs/install/settings.js';
import { describeViolation } from '../../crds/define-kind.js';
import { families } from '../../crds/families.js';
import { versionOf } from '../../crds/kinds.js';
import { isRecord } from '../../crds/schema/path.js';
import { checkSettings } from '../../crds/settings.js';
import { splitDocuments } from '../../operator/cli/files/documents.js';
import { InputBudget } from '../../operator/cli/files/limits.js';
import { admitObjects, loadFiles } from '../../operator/cli/files/load.js';
import { parseDocument } from '../../operator/cli/files/parse.js';
import { isError, ParseError } from '../../operator/cli/files/problem.js';
import { checkRendering } from '../../operator/cli/files/render-check.js';
import { readObjects } from '../../operator/cli/files/read.js';
import { inCheckout } from '../../tools/checkout.js';
import type { CodeBlock } from './pages.js';

const MINIMAL_RESOURCES = inCheckout('test/docs/minimal-resources.yaml');

const { objects: minimalResources } = await readObjects([MINIMAL_RESOURCES]);

/** What a block with each marker holds, where that is not Kubernetes objects. */
const MARKERS = {
  'operator-settings': (value) =>
    settingsErrors(operatorSettings, { image: 'registry.example.com/operator:1', ...value }),
  'site-settings': (value) =>
    settingsErrors(families.find(({ name }) => name === 'site').settings, value),
  'syntax-only': () => [],
};

export async function errorsInMinimalResources(): Promise<string[]> {
  const { problems } = await loadFiles([MINIMAL_RESOURCES], families);
  return problems.filter(isError).map(({ message }) => message);
}

export async function errorsInYaml(block: CodeBlock): Promise<string[]> {
  const errors = await check(block).catch((error) => {
    if (error instanceof ParseError) return [error.message];
    throw error;
  });
  return errors.map((message) => `${block.page}:${block.line}: ${message}`);
}

async function check({ text, marker }: CodeBlock): Promise<string[]> {
  const refuse = (message: string) => {
    throw new ParseError(message);
  };
  const documents = [...splitDocuments(text)]
    .map((document) => parseDocument(document, new InputBudget(), refuse).value)
    .filter((value) => value !== null);
  if (marker) return MARKERS[marker] ? documents.flatMap(MARKERS[marker]) : [`no marker ${marker}`];

  const errors = await errorsIn(documents.filter((document) => document.kind));
  for (const fragment of documents.filter((document) => !document.kind)) {
    errors.push(...(await errorsInFragment(fragment)));
  }
  return errors;
}

/** If no resource can take the fragment, the errors are those of the one that comes closest. */
async function errorsInFragment(fragment): Promise<string[]> {
  const attempts: string[][] = [];
  for (const { object } of minimalResources.filter(({ object }) => fits(fragment, object))) {
    const errors = await errorsIn([merged(object, fragment)]);
    if (errors.length === 0) return [];
    attempts.push(errors);
  }
  const closest = attempts.sort((a, b) => a.length - b.length)[0];
  return closest ?? [`no kind has the fields of ${JSON.stringify(fragment)}`];
}

/** A ControlPlane admits any field, so admission alone would let every fragment pass as one. */
function fits(fragment, { apiVersion, kind }): boolean {
  const file = `crds/schemas/${kind.toLowerCase()}_${versionOf(apiVersion)}.json`;
  const { properties } = JSON.parse(readFileSync(inCheckout(file), 'utf8'));
  return (
    Object.keys(fragment).every((field) => field in properties) &&
    Object.keys(fragment.spec ?? {}).every((field) => field in properties.spec.properties)
  );
}

async function errorsIn(documents): Promise<string[]> {
  const objects = documents.map((object) => ({
    object: { ...object, metadata: { ...object.metadata } },
    file: '',
    lineOf: () => 0,
  }));
  const loaded = await admitObjects({ objects, problems: [] }, families);
  const rendered = await checkRendering(loaded);
  // Some kinds only warn of an unknown field, but the manual must not show one.
  return [...loaded.problems, ...rendered.problems]
    .filter((problem) => isError(problem) || problem.message.includes('unknown field'))
    .map(({ message }) => message);
}

function settingsErrors(schema, value): string[] {
  return checkSettings(schema, value).violations.map(describeViolation);
}

function merged(base, patch) {
  if (!isRecord(base) || !isRecord(patch)) return patch;
  const patched = Object.entries(patch).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(patched) };
}
