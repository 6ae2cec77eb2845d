import { readdirSync, readFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { inCheckout } from '../../tools/checkout.js';
import { brokenLinks } from './links.js';
import { errorsInMinimalResources, errorsInYaml } from './manifests.js';
import { parsePage, readManual } from './pages.js';
import { errorsInPrograms } from './programs.js';

const manual = await readManual();
const blocks = manual.flatMap((page) => page.blocks);
const inLanguage = (wanted: string) => blocks.filter(({ language }) => language === wanted);

const sample = (...lines: string[]) => parsePage('docs/sample.md', lines.join('\n'));

test('every code block names a language, in the spelling that these tests look for', () => {
  const unchecked = blocks.filter(({ language }) =>
    [undefined, 'yml', 'typescript'].includes(language),
  );
  expect(unchecked.map(({ page, line }) => `${page}:${line}`)).toEqual([]);
});

describe('manifests', () => {
  test('the resources into which fragments are merged are valid', async () => {
    expect(await errorsInMinimalResources()).toEqual([]);
  });

  test('every manifest and fragment is valid', async () => {
    expect(inLanguage('yaml').length).toBeGreaterThan(20);
    expect((await Promise.all(inLanguage('yaml').map(errorsInYaml))).flat()).toEqual([]);
  });

  test.each([
    ['', 'spec: { dbPurge: { retentionDay: 7 } }', 'retentionDay'],
    ['', 'dbPurge: { retentionDays: 7 }', 'dbPurge'],
    ['', '{ apiVersion: c5c3.io/v1alpha1, kind: KeystoneCatalogEntry, spec: {} }', 'serviceType'],
    ['', 'spec: [', 'docs/sample.md:1'],
    ['operator-settings', 'replica: 2', 'replica'],
    ['site-settings', 'retention: { days: 2 }', 'days'],
    ['misspelt', 'a: b', 'no marker misspelt'],
  ])('a mistake is found in a block marked "%s": %s', async (marker, text, named) => {
    const page = await sample(`\`\`\`yaml ${marker}`, text, '```');
    expect((await errorsInYaml(page.blocks[0])).join('\n')).toContain(named);
  });
});

test('every program compiles, and one with a mistake does not', async () => {
  const wrong = await sample(
    '```ts',
    "import { defineGlance } from 'glance-operator';",
    'defineGlance(7);',
    '```',
  );
  expect(inLanguage('ts').length).toBeGreaterThan(3);
  expect(errorsInPrograms([...inLanguage('ts'), ...wrong.blocks])).toEqual([
    expect.stringMatching(/^docs\/sample.md:3: Argument of type 'number'/),
  ]);
});

describe('links', () => {
  test('every link leads to a file, and to a heading in it', () => {
    expect(brokenLinks(manual, manual)).toEqual([]);
  });

  test('the README lists every page', () => {
    const listed = manual.find(({ path }) => path === 'README.md').links.map(({ url }) => url);
    const pages = manual.map(({ path }) => path).filter((path) => /^docs\/[^/]+$/.test(path));
    expect(pages.filter((path) => !listed.includes(path))).toEqual([]);
  });

  test('every page that the code or an example mentions exists', () => {
    const mentions = ['crds', 'constructs', 'stacks', 'operator', 'tools', 'examples']
      .flatMap((folder) =>
        readdirSync(inCheckout(folder), { recursive: true }).map((name) => `${folder}/${name}`),
      )
      .filter((path) => /\.(ts|js|py)$|^examples\/.*\.yaml$/.test(path))
      .flatMap((path) =>
        readFileSync(inCheckout(path), 'utf8')
          .split('\n')
          .flatMap((text, index) => {
            const page = /\bdocs\/[\w/-]+\.md(#[\w-]+)?/.exec(text)?.[0];
            if (!page) return [];
            return { path, links: [{ url: relative(dirname(path), page), line: index + 1 }] };
          }),
      );
    expect(mentions.length).toBeGreaterThan(0);
    expect(brokenLinks(mentions, manual)).toEqual([]);
  });

  test('a missing file and a missing heading are found', async () => {
    const page = await sample('# A `b`, c', '[1](#a-b-c) [2](#none) [3](none.md)');
    expect(brokenLinks([page], [page])).toEqual([
      'docs/sample.md:2: docs/sample.md has no heading #none',
      'docs/sample.md:2: no file docs/none.md',
    ]);
  });
});
