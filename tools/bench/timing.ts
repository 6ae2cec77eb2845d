import { createInterface } from 'node:readline';
import type { KubeObject, Resource } from '../../crds/object.js';
import type { Client, KindOf } from '../cluster/client.js';

const PATIENCE_MS = 900_000;

export async function seconds(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

export async function repeat<T>(
  count: number,
  sample: (index: number) => Promise<T>,
): Promise<T[]> {
  const samples: T[] = [];
  for (let index = 0; index < count; index++) samples.push(await sample(index));
  return samples;
}

/** Seconds from the start of `cause` until a watch shows a change that `isEffect` accepts. */
export async function latency(
  kube: Client,
  kind: KindOf,
  cause: () => Promise<unknown>,
  isEffect: (object: Resource, type: string) => boolean,
): Promise<number> {
  const path = await kube.pathOf(kind);
  const { metadata } = await kube.request<KubeObject>('GET', path, { query: { limit: '1' } });
  const query = { watch: 'true', resourceVersion: metadata.resourceVersion ?? '' };
  const input = await kube.open('GET', path, { query, signal: AbortSignal.timeout(PATIENCE_MS) });

  async function effect(): Promise<void> {
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line) as { type: string; object: Resource };
      if (isEffect(object, type)) return;
    }
    throw new Error(`The watch on ${kind.kind} ended before the change came.`);
  }
  return seconds(() => Promise.all([effect(), cause()])).finally(() => input.destroy());
}
