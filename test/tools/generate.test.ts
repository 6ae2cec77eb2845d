import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import * as z from 'zod';
import { families } from '../../crds/families.js';
import { inCheckout } from '../../tools/checkout.js';
import { generate, generateAll, staleFiles } from '../../tools/generate/outputs.js';
import { cases } from '../crds/glance/all-cases.js';
import { glance } from '../crds/glance/cases.js';

const files = generateAll();

test('the committed files are current; if not, run `npm run generate`', () => {
  expect(staleFiles(inCheckout(), files)).toEqual([]);
});

test('a changed, a missing and a leftover file are each stale', () => {
  const root = mkdtempSync(join(tmpdir(), 'generate-'));
  mkdirSync(join(root, 'crds/manifests'), { recursive: true });
  const path = (name: string) => `crds/manifests/${name}`;
  for (const name of ['same', 'changed', 'leftover']) writeFileSync(join(root, path(name)), 'old');
  const wanted = new Map([
    [path('same'), 'old'],
    [path('changed'), 'new'],
    [path('missing'), ''],
  ]);
  const stale = staleFiles(root, wanted);
  rmSync(root, { recursive: true });
  expect(stale).toEqual(['changed', 'missing', 'leftover'].map(path));
});

test("an optional kind's CRD is in its family's own folder, where a leftover is stale too", () => {
  const [kind] = families[0].serves;
  const optional = generate([{ name: 'extra', serves: [], optional: [kind], reads: [], owns: [] }]);
  const path = `crds/optional/extra/${kind.plural}.yaml`;
  expect([...optional.keys()].filter((each) => each.endsWith('.yaml'))).toEqual([path]);

  const root = mkdtempSync(join(tmpdir(), 'generate-'));
  mkdirSync(join(root, 'crds/optional/extra'), { recursive: true });
  writeFileSync(join(root, path), 'old');
  const stale = staleFiles(root, new Map());
  rmSync(root, { recursive: true });
  expect(stale).toEqual([path]);
});

test('every field in the reference has a description, and every link its heading', () => {
  for (const [, page] of [...files].filter(([path]) => path.endsWith('.md'))) {
    expect(page.match(/^\|.*\| +\|$/gm)).toBeNull();
    const anchors = page
      .match(/^## .*/gm)
      .map((heading) => heading.toLowerCase().replace(/\W/g, ''));
    expect(anchors).toEqual(expect.arrayContaining(page.match(/(?<=\]\(#)\w+/g)));
  }
});

test('the editor schemas pass what is admitted, and catch a typo and an unquoted release', () => {
  const schemaOf = (kind: string) =>
    z.fromJSONSchema(JSON.parse(files.get(`crds/schemas/${kind.toLowerCase()}_v1alpha1.json`)));
  const schemas = { Glance: schemaOf('Glance'), GlanceBackend: schemaOf('GlanceBackend') };
  const passes = (object) => schemas[object.kind].safeParse(object).success;

  const admitted = cases.filter(({ refused, needsDefaulting }) => !refused && !needsDefaulting);
  expect(admitted.filter(({ object }) => !passes(object)).map(({ name }) => name)).toEqual([]);
  expect(passes(glance({ deployment: { replcas: 1 } }))).toBe(false);
  expect(passes(glance({ openStackRelease: 2025.2 }))).toBe(false);
});
