/** Writes objects to the GarageCluster `garage` throughout a test, and finds out whether any is lost. */
import { createHash, randomBytes } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect } from '@jest/globals';
import { kinds } from '../../../crds/kinds.js';
import { folderOf } from '../../../tools/node/volumes.js';
import type { NamespaceClient } from '../../support/cluster.js';
import { bucketIn } from './garage-bucket.js';
import { soon } from './namespace.js';

/** Garage names a block after this hash of its content. */
export const blockHashOf = (body: string) =>
  createHash('blake2b512').update(body).digest('hex').slice(0, 64);

export async function volumeFolderOf(kube: NamespaceClient, volume: string, node: string) {
  const { spec } = await kube.get(kinds.PersistentVolumeClaim, `${volume}-${node}-0`);
  return folderOf(spec.volumeName);
}

export function useWriter(kube: NamespaceClient) {
  /** The objects whose upload Garage has acknowledged, by name. */
  const objects = new Map<string, string>();
  /** The blocks of uploads that failed. Garage may keep a reference to one that it never stored. */
  const abandonedBlocks = new Set<string>();
  const { createBucketAndKey, send } = bucketIn(kube);
  let writing: Promise<void> | undefined;
  let isStopped = false;

  async function put(): Promise<boolean> {
    // The object is too large to be stored in the tables, and fits in one block.
    const [name, body] = [randomBytes(8).toString('hex'), randomBytes(4000).toString('hex')];
    const answer = await send('PUT', name, body).catch(() => undefined);
    if (answer?.status === 200) objects.set(name, body);
    else abandonedBlocks.add(blockHashOf(body));
    return answer?.status === 200;
  }

  async function stop() {
    isStopped = true;
    await writing;
  }
  afterEach(stop);

  return {
    objects,
    abandonedBlocks,
    send,

    /** Makes the bucket and its key, and stores the first objects. */
    async setUp(count = 60) {
      await createBucketAndKey();
      await soon(() => kube.get(kinds.Secret, 'writer'));
      while (objects.size < count) await soon(put);
    },

    /** Keeps writing while `work` runs. A write that fails is not counted as stored. */
    async during<T>(work: () => Promise<T>): Promise<T> {
      const before = objects.size;
      isStopped = false;
      writing = (async () => {
        while (!isStopped) await Promise.all([put(), sleep(1000)]);
      })();
      const result = await work().finally(stop);
      expect(objects.size).toBeGreaterThan(before);
      return result;
    },

    /**
     * The first answer for each object counts. A request that gets none is repeated, because one can
     * hang in the seconds after a pod has restarted.
     */
    async expectAllReadable() {
      const wrong = [];
      for (const [name, body] of objects) {
        const { status, text } = await soon(() => send('GET', name), 120_000);
        if (text !== body) wrong.push(`${name}: ${status}`);
      }
      expect(wrong).toEqual([]);
    },

    /**
     * Counts the files of each object's block on these nodes. One copy is enough to read an object,
     * so reading cannot show that the others exist.
     */
    async fewestCopiesOn(nodes: string[], bodies = [...objects.values()]): Promise<number> {
      const hashesByNode = await Promise.all(
        nodes.map(async (node) => {
          const files = await readdir(await volumeFolderOf(kube, 'data', node), {
            recursive: true,
          });
          return new Set(files.map((file) => basename(file, '.zst')));
        }),
      );
      const copiesOf = (hash: string) => hashesByNode.filter((hashes) => hashes.has(hash)).length;
      return Math.min(...bodies.map((body) => copiesOf(blockHashOf(body))));
    },
  };
}
