import { execFileSync } from 'node:child_process';
import { beforeAll } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { CHART } from '../../tools/chart/files.js';
import { inCheckout } from '../../tools/checkout.js';
import { useTools } from '../../tools/setup/tool.js';
import { helm as helmTool } from '../../tools/setup/toolchain.js';

export const chart = inCheckout(CHART);
export const image = 'registry.example.com/glance-operator:1';

beforeAll(() => useTools(helmTool));

/** Runs Helm. `values` are on its standard input, which `--values=-` reads. */
export function helm(args: string[], values = {}): string {
  const input = JSON.stringify(values);
  const options = { input, env: process.env, maxBuffer: Infinity, stdio: 'pipe' } as const;
  return execFileSync('helm', args, options).toString();
}

/** Returns the objects in YAML by kind, namespace and name, since Helm sorts them in its own way. */
export function objectsIn(yaml: string) {
  const objects = parseAllDocuments(yaml, { version: '1.1' }).flatMap((each) => each.toJS() ?? []);
  return byId(objects);
}

export function byId(objects) {
  const idOf = ({ kind, metadata }) => [kind, metadata.namespace, metadata.name].join(' ');
  return objects.toSorted((a, b) => idOf(a).localeCompare(idOf(b)));
}
