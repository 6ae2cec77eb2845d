/**
 * Compiles the TypeScript blocks of the manual against the package's source, each as a module of
 * its own and all in one run of the compiler. Only the blocks themselves are checked.
 */
import ts from 'typescript';
import { inCheckout } from '../../tools/checkout.js';
import type { CodeBlock } from './pages.js';

/** Every block may use a cdk8s chart called `chart` without making one. */
const CHART = "declare global { const chart: import('cdk8s').Chart; }\nexport {};";

const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.NodeNext,
  lib: ['lib.es2023.d.ts'],
  types: ['node'],
  typeRoots: [inCheckout('node_modules/@types')],
  strict: true,
  noEmit: true,
  paths: {
    'glance-operator': [inCheckout('index.ts')],
    'glance-operator/pulumi': [inCheckout('pulumi.ts')],
  },
};

export function errorsInPrograms(blocks: readonly CodeBlock[]): string[] {
  const modules = blocks.flatMap((block, index) =>
    block.marker === 'excerpt'
      ? []
      : { block, path: inCheckout(`block-${index}.ts`), ...sourceOf(blocks, index) },
  );
  const files = new Map(modules.map(({ path, text }) => [path, text]));
  files.set(inCheckout('block-globals.ts'), CHART);

  const host = ts.createCompilerHost(OPTIONS);
  const { readFile, fileExists } = host;
  host.readFile = (path) => files.get(path) ?? readFile(path);
  host.fileExists = (path) => files.has(path) || fileExists(path);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  const program = ts.createProgram([...files.keys()], OPTIONS, host);

  return modules.flatMap(({ block, path, addedLines }) => {
    const file = program.getSourceFile(path);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ start = 0, messageText }) => {
        const line = Math.max(file.getLineAndCharacterOfPosition(start).line + 1 - addedLines, 0);
        return `${block.page}:${block.line + line}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
      },
    );
  });
}

/** Puts before a block what its `given` comment declares, and the blocks that it continues. */
function sourceOf(blocks: readonly CodeBlock[], index: number) {
  const { marker, given = '', text } = blocks[index];
  const earlier = marker === 'continued' ? sourceOf(blocks, index - 1).text : 'export {};';
  const added = `${earlier}\n${given}`;
  return { text: `${added}\n${text}`, addedLines: added.split('\n').length };
}
