import { once } from 'node:events';
import type { KubeObject, Resource } from '../../crds/object.js';
import { Informer } from '../../operator/kube/informer.js';
import type { ChangeListener } from '../../operator/kube/object-store.js';
import type { Client, KindOf } from '../cluster/client.js';

export const LONG_WAIT = { timeout: 900_000 };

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

/** Resolves after the first listing, by which time `onChange` has seen the objects that exist. */
export async function informerOf(
  kube: Client,
  kind: KindOf,
  onChange: ChangeListener = () => undefined,
): Promise<Informer> {
  const informer = new Informer({
    client: kube.api,
    kind: await kube.api.discover(kind),
    listOptions: { namespace: kube.namespace },
    onChange,
    onState: () => undefined,
  });
  await informer.started;
  return informer;
}

/**
 * Returns the seconds from the start of `cause` until a watch shows a change that `isEffect` accepts.
 * It waits for `cause` to end too, but does not count that time.
 */
export async function latency(
  kube: Client,
  kind: KindOf,
  cause: () => Promise<unknown>,
  isEffect: (object: Resource, before?: KubeObject) => boolean,
): Promise<number> {
  const changes = new EventTarget();
  const informer = await informerOf(kube, kind, (before, after) => {
    if (after && isEffect(after as Resource, before)) changes.dispatchEvent(new Event('effect'));
  });
  try {
    const signal = AbortSignal.timeout(LONG_WAIT.timeout);
    const [elapsed] = await Promise.all([
      seconds(() => once(changes, 'effect', { signal })),
      cause(),
    ]);
    return elapsed;
  } finally {
    informer.stop();
  }
}

/** Tells `latency` to wait for a write that creates an object or changes its spec. */
export function isSpecWrite({ metadata }: KubeObject, before?: KubeObject): boolean {
  return metadata.generation !== before?.metadata.generation;
}
