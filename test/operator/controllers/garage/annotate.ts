import { readdirSync } from 'node:fs';
import { expect } from '@jest/globals';
import { GROUP } from '../../../../crds/garage/index.js';
import { eventually } from '../../../support/eventually.js';
import type { Garage } from './real-garage.js';

export function prefixed(annotations: Record<string, string | null>) {
  return Object.fromEntries(
    Object.entries(annotations).map(([name, value]) => [`${GROUP}/${name}`, value]),
  );
}

/** Makes `change`, and resolves to the next value of `status.lastOperation`. */
export async function nextOperation(kube, kind, name: string, change: () => Promise<unknown>) {
  const latest = async () => (await kube.get(kind, name)).status?.lastOperation;
  const before = await latest();
  await change();
  return eventually(async () => {
    const operation = await latest();
    expect(operation).not.toEqual(before);
    return operation;
  });
}

/** Does what `kubectl annotate` does, and resolves to the result once the operator has recorded it. */
export async function request(kube, kind, name: string, annotations: Record<string, string>) {
  const operation = await nextOperation(kube, kind, name, () =>
    kube.patch(kind, name, { metadata: { annotations: prefixed(annotations) } }),
  );
  await eventually(async () => {
    const { annotations: left = {} } = (await kube.get(kind, name)).metadata;
    const records = Object.values(JSON.parse(left['glance-operator/operations'] ?? '{}'));
    expect(records.filter(({ ended }) => !ended)).toEqual([]);
  });
  return operation;
}

/** The files of a node's blocks, by hash. */
export function blockFilesOf({ dataFolder }: Garage): Map<string, string> {
  return new Map(
    readdirSync(dataFolder, { recursive: true }).flatMap((file) => {
      const hash = /[0-9a-f]{64}/.exec(file)?.[0];
      return hash ? [[hash, `${dataFolder}/${file}`]] : [];
    }),
  );
}
