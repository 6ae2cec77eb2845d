import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ObjectMeta } from '../../crds/object.js';
import type { Client, KindOf } from './client.js';

const ONLY_METADATA = { accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' };
const RETRY_MS = 500;

interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'ERROR';
  readonly object: { readonly metadata: ObjectMeta };
}

/**
 * Reports every object of a kind, and then every change, until aborted. It outlasts a restart of
 * the API server and waits for a kind that is not served yet; each new start reports all again.
 */
export async function watch(
  client: Client,
  kind: KindOf,
  onChange: (metadata: ObjectMeta, type: WatchEvent['type']) => void,
  signal?: AbortSignal,
): Promise<void> {
  // Version 0 is answered from the server's cache, which otherwise would wait to hear from etcd.
  const query = { watch: 'true', resourceVersion: '0' };

  async function follow(): Promise<void> {
    const path = await client.pathOf(kind);
    const input = await client.open('GET', path, { query, signal, headers: ONLY_METADATA });
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line) as WatchEvent;
      if (type !== 'ERROR') onChange(object.metadata, type);
    }
  }

  while (!signal?.aborted) {
    // Whatever ended the watch, the remedy is to start it again.
    await follow().catch(() => undefined);
    await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
  }
}
