import { randomBytes } from 'node:crypto';
import { expect } from '@jest/globals';
import type { NamespaceClient } from '../../support/cluster.js';
import { bucketIn } from './garage-bucket.js';
import { soon } from './namespace.js';

/** Stores eight random objects, and reads them back once the cluster answers. */
export function useObjects(kube: NamespaceClient) {
  const { createBucketAndKey, send } = bucketIn(kube);
  // These are too large to be stored in the tables, and so become blocks.
  const bodies = Array.from({ length: 8 }, () => randomBytes(8000).toString('hex'));

  const untilAccepted = (method: string, index: number, body?: string) =>
    soon(async () => {
      const answer = await send(method, String(index), body);
      expect(answer.status).toBe(200);
      return answer;
    });

  return {
    createBucketAndKey,
    async store() {
      for (const [index, body] of bodies.entries()) await untilAccepted('PUT', index, body);
    },
    async expectIntact() {
      for (const [index, body] of bodies.entries())
        expect((await untilAccepted('GET', index)).text).toBe(body);
    },
  };
}
