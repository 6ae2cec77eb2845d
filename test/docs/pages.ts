/**
 * Reads the README, the changelog and the pages under docs/ with Prettier's Markdown parser, and
 * lists their code blocks, links and anchors.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { parsers } from 'prettier/plugins/markdown';
import { inCheckout } from '../../tools/checkout.js';

export interface CodeBlock {
  readonly page: string;
  /** The line of the opening fence. */
  readonly line: number;
  readonly language?: string;
  /** The word after the language, which GitHub does not show. */
  readonly marker?: string;
  readonly text: string;
  /** The text of a comment `<!-- given: … -->` that stands right before the block. */
  readonly given?: string;
}

export interface Page {
  readonly path: string;
  readonly blocks: readonly CodeBlock[];
  readonly links: readonly { readonly url: string; readonly line: number }[];
  readonly anchors: ReadonlySet<string>;
}

export async function readManual(): Promise<Page[]> {
  const docs = readdirSync(inCheckout('docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`);
  return Promise.all(
    ['README.md', 'CHANGELOG.md', ...docs].map((path) =>
      parsePage(path, readFileSync(inCheckout(path), 'utf8')),
    ),
  );
}

export async function parsePage(path: string, markdown: string): Promise<Page> {
  const nodes = flatten(await parsers.markdown.parse(markdown, undefined));
  const blocks = nodes.flatMap((node, index) => {
    if (node.type !== 'code') return [];
    const before = nodes[index - 1];
    return {
      page: path,
      line: node.position.start.line,
      language: node.lang ?? undefined,
      marker: node.meta ?? undefined,
      text: node.value,
      given: /^<!-- given:(.*)-->$/s.exec(before.type === 'html' ? before.value : '')?.[1],
    };
  });
  const links = nodes
    .filter(({ type }) => ['link', 'image', 'definition'].includes(type))
    .map(({ url, position }) => ({ url, line: position.start.line }));
  return { path, blocks, links, anchors: anchorsOf(nodes) };
}

function flatten(node) {
  return [node, ...(node.children ?? []).flatMap(flatten)];
}

/** GitHub lowers the case, drops punctuation, joins the words with `-`, and numbers repetitions. */
function anchorsOf(nodes): Set<string> {
  const anchors = new Set<string>();
  for (const heading of nodes.filter(({ type }) => type === 'heading')) {
    const slug = flatten(heading)
      .map(({ value = '' }) => value)
      .join('')
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let count = 1; anchors.has(anchor); count++) anchor = `${slug}-${count}`;
    anchors.add(anchor);
  }
  return anchors;
}
