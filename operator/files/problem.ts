import { printable } from '../../crds/schema/path.js';

/** Something to tell the author of a file. */
export interface Problem {
  readonly severity: 'error' | 'warning';
  readonly file: string;
  readonly line?: number;
  readonly message: string;
}

/** `file:line: Kind/name: field.path: cause`, which editors and CI systems link to the line. */
export function formatProblem({ severity, file, line, message }: Problem): string {
  const place = line === undefined ? file : `${file}:${line}`;
  return printable(`${place}: ${severity === 'warning' ? 'warning: ' : ''}${message}`);
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

/** Text that cannot be read on. */
export class Unreadable extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}
