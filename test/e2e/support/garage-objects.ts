import { randomBytes } from 'node:crypto';
import { expect } from '@jest/globals';
import aws4 from 'aws4';
import { BUCKET, KEY } from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import { clusterRef, manifest } from '../../crds/garage/resources.js';
import type { NamespaceClient } from '../../support/cluster.js';
import { soon } from './namespace.js';

/** Stores random objects in the bucket `garage`, through the cluster's Service and the key `writer`. */
export function useObjects(kube: NamespaceClient) {
  // These are too large to be stored in the tables, and so become blocks.
  const bodies = Array.from({ length: 8 }, () => randomBytes(8000).toString('hex'));

  async function send(method: string, index: number): Promise<string> {
    const { data } = await kube.get(kinds.Secret, 'writer');
    const host = `garage.${kube.namespace}.svc.cluster.local:3900`;
    const body = method === 'PUT' ? bodies[index] : undefined;
    const request = {
      method,
      host,
      path: `/garage/${index}`,
      body,
      service: 's3',
      region: 'garage',
    };
    const { headers } = aws4.sign(request, {
      accessKeyId: atob(data['access-key-id']),
      secretAccessKey: atob(data['secret-access-key']),
    });
    const signal = AbortSignal.timeout(30_000);
    const response = await fetch(`http://${host}${request.path}`, {
      method,
      headers,
      body,
      signal,
    });
    expect(response.status).toBe(200);
    return response.text();
  }

  return {
    async createBucketAndKey() {
      await kube.create(manifest(BUCKET, { clusterRef }));
      const allBuckets = { read: true, write: true };
      await kube.create(manifest(KEY, { clusterRef, allBuckets }, 'writer'));
    },
    async store() {
      for (const index of bodies.keys()) await soon(() => send('PUT', index));
    },
    async expectIntact() {
      for (const [index, body] of bodies.entries())
        expect((await soon(async () => [await send('GET', index)]))[0]).toBe(body);
    },
  };
}
