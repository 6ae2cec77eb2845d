import {
  Composer,
  Lexer,
  LineCounter,
  Parser,
  type CST,
  type ParsedNode,
  type YAMLError,
} from 'yaml';
import { lenientLexer } from './lenient-lexer.js';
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

/** kubectl needs no space between a closing quote and a comment. */
const TIGHT_COMMENT = 'Comments must be separated';

/** What pasting from a page or a chat leaves behind. The parser sees only the damage. */
const PASTED: readonly [RegExp, string][] = [
  [/^\s*```/, 'remove the Markdown fence (```)'],
  [/\u00A0/, 'replace the no-break space (U+00A0) with a space'],
  [/^\s*\/[/*]/, 'comments start with "#", and JSON has none'],
];

function explain({ message, pos: [offset] }: YAMLError, { text, firstLine }: Piece): Unreadable {
  const index = text.slice(0, offset).split('\n').length - 1;
  const line = text.split('\n')[index] ?? '';
  const cause = PASTED.find(([pattern]) => pattern.test(line))?.[1] ?? message;
  return new Unreadable(`invalid YAML: ${cause}`, firstLine + index);
}

export function parseTree(piece: Piece): Tree {
  if (/^---[ \t]*[^\s#]/.test(piece.text)) {
    throw new Unreadable('only a comment may follow "---" on its line', piece.firstLine);
  }
  // Files that were joined may each bring a byte-order mark.
  const text = piece.text.replace(/^(---.*\n)\uFEFF/, '$1');
  const lines = new LineCounter();
  const lineAt = (offset: number): number => piece.firstLine + lines.linePos(offset).line - 1;

  function* tokens(lexer: Lexer): Iterable<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    for (const lexeme of lexer.lex(text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > MAX_STACK) throw new Unreadable(TOO_DEEP, lineAt(parser.offset));
    }
    yield* parser.end();
  }

  function compose(lexer: Lexer) {
    lines.lineStarts = [0];
    const [document, ignored] = new Composer(OPTIONS).compose(tokens(lexer), true, text.length);
    const error = document?.errors.find(({ message }) => !message.startsWith(TIGHT_COMMENT));
    return { document, ignored, error };
  }

  // The strict lexer's error is the one to show: it is near an open bracket, not at the file's end.
  const strict = compose(new Lexer());
  const { document, ignored, error } = strict.error ? compose(lenientLexer()) : strict;
  if (error) throw explain(strict.error ?? error, { ...piece, text });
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
