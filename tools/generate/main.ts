/**
 * The program behind `npm run generate`. It rewrites the CRDs, the editor schemas, the reference
 * pages and the Helm chart, or with `--check` fails if one is stale.
 */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { inCheckout } from '../checkout.js';
import { generateAll, staleFiles } from './outputs.js';

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
const files = generateAll();
const stale = staleFiles(inCheckout(), files);

if (check && stale.length > 0) {
  throw new Error(`Out of date: ${stale.join(', ')}. Run \`npm run generate\`.`);
}
for (const path of stale) {
  const text = files.get(path);
  mkdirSync(dirname(inCheckout(path)), { recursive: true });
  if (text === undefined) rmSync(inCheckout(path));
  else writeFileSync(inCheckout(path), text);
  console.log(`${text === undefined ? 'removed' : 'wrote'} ${path}`);
}
