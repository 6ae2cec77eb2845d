/** The text of one document. */
export interface Piece {
  readonly text: string;
  readonly firstLine: number;
}

/**
 * Cuts a file into documents before any is parsed, as kubectl does. So a mistake in one hides
 * nothing in the next, and an anchor is known only in its own document.
 */
export function splitDocuments(text: string): Piece[] {
  const starts = jsonStarts(text) ?? [...text.matchAll(/(?<=^|\n)---/g)].map(({ index }) => index);
  let firstLine = 1;
  return [0, ...starts].map((start, index) => {
    const piece = { text: text.slice(start, starts[index]), firstLine };
    firstLine += piece.text.split('\n').length - 1;
    return piece;
  });
}

/** Where each object begins, if the file is JSON objects one after another, as jq prints them. */
function jsonStarts(text: string): number[] | undefined {
  if (!/^\s*\{\s*"/.test(text) || /\n---/.test(text)) return undefined;
  const starts: number[] = [];
  let depth = 0;
  let quoted = false;
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
    if (token === '"') quoted = !quoted;
    else if (!quoted && token === '}') depth -= 1;
    else if (!quoted && token === '{' && depth++ === 0) starts.push(index);
  }
  return depth === 0 ? starts : undefined;
}
