import aws4 from 'aws4';
import { BUCKET, KEY } from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import { clusterRef, manifest } from '../../crds/garage/resources.js';
import type { NamespaceClient } from '../../support/cluster.js';

/** The bucket `garage`, which is reached through the cluster's Service with the key `writer`. */
export function bucketIn(kube: NamespaceClient) {
  const host = `garage.${kube.namespace}.svc.cluster.local:3900`;
  let key;

  return {
    async createBucketAndKey() {
      await kube.create(manifest(BUCKET, { clusterRef }));
      const allBuckets = { read: true, write: true };
      await kube.create(manifest(KEY, { clusterRef, allBuckets }, 'writer'));
    },

    async send(method: string, name: string, body?: string) {
      key ??= (await kube.get(kinds.Secret, 'writer')).data;
      const path = `/garage/${name}`;
      const signed = aws4.sign(
        { method, host, path, body, service: 's3', region: 'garage' },
        {
          accessKeyId: atob(key['access-key-id']),
          secretAccessKey: atob(key['secret-access-key']),
        },
      );
      // A connection that is kept would stay with a pod that has left the Service.
      const headers = { ...signed.headers, connection: 'close' };
      const signal = AbortSignal.timeout(20_000);
      const response = await fetch(`http://${host}${path}`, { method, headers, body, signal });
      return { status: response.status, text: await response.text() };
    },
  };
}
