import { Composer, Lexer, LineCounter, Parser, type CST, type ParsedNode } from 'yaml';
import { MAX_DEPTH, TOO_DEEP } from './limits.js';
import { Unreadable } from './problem.js';
import type { Piece } from './split.js';

export interface Tree {
  readonly root: ParsedNode | null;
  /** The line in the file of an offset in this document. */
  readonly lineAt: (offset: number) => number;
}

/** Scalars stay text and duplicate keys stay, for `values.ts` to treat as kubectl does. */
const OPTIONS = { schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false } as const;

/** The parser's stack also holds the document and the current scalar. */
const MAX_STACK = MAX_DEPTH + 2;

export function parseTree(piece: Piece): Tree {
  if (/^---[ \t]*[^\s#]/.test(piece.text)) {
    throw new Unreadable('only a comment may follow "---" on its line', piece.firstLine);
  }
  // Files that were joined may each bring a byte-order mark.
  const text = piece.text.replace(/^(---.*\n)\uFEFF/, '$1');
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineAt = (offset: number): number => piece.firstLine + lines.linePos(offset).line - 1;

  function* tokens(): Iterable<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > MAX_STACK) throw new Unreadable(TOO_DEEP, lineAt(parser.offset));
    }
    yield* parser.end();
  }

  const [document, ignored] = new Composer(OPTIONS).compose(tokens(), true, text.length);
  const [error] = document?.errors ?? [];
  if (error) throw new Unreadable(`invalid YAML: ${error.message}`, lineAt(error.pos[0]));
  if (ignored) {
    const message = 'kubectl ignores what follows "..."; start the next document with "---"';
    throw new Unreadable(message, lineAt(ignored.range[0]));
  }
  const control = text.search(/[^\P{Cc}\t\n\u0085]/u);
  if (control >= 0) {
    const code = text.charCodeAt(control).toString(16).toUpperCase().padStart(4, '0');
    throw new Unreadable(`invalid YAML: remove the control character U+${code}`, lineAt(control));
  }
  return { root: document?.contents ?? null, lineAt };
}
