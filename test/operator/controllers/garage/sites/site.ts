/**
 * Sets up sites for the tests. The API servers, the operators and the Garage processes are real, and
 * the kubelets and the network between them are the stand-ins of this folder.
 */
import { pathToFileURL } from 'node:url';
import aws4 from 'aws4';
import { BUCKET, CLUSTER, KEY } from '../../../../../crds/garage/index.js';
import { kinds } from '../../../../../crds/kinds.js';
import { AdminApi } from '../../../../../operator/controllers/garage/admin/api.js';
import { inCheckout } from '../../../../../tools/checkout.js';
import type { Client } from '../../../../../tools/cluster/client.js';
import { UNSIMULATED_ANNOTATION } from '../../../../../tools/cluster/stand-ins/controls.js';
import { garageTool } from '../../../../../tools/setup/garage.js';
import { useTools } from '../../../../../tools/setup/tool.js';
import { manifest } from '../../../../crds/garage/resources.js';
import { eventually } from '../../../../support/eventually.js';
import { startOperator } from '../../../../support/operator.js';
import { conditionIn } from '../../../../support/resources.js';
import { TOKEN } from '../real-garage.js';
import { Kubelet } from './kubelet.js';
import type { Network } from './network.js';

/** Several rounds of Pulumi runs and restarts can lie between an edit and its result. */
export const LONG = { timeout: 420_000 };

export const REAL_PODS = { podAnnotations: { [UNSIMULATED_ANNOTATION]: 'true' } };
export const rpcSecretRef = { name: 'access', key: 'rpc' };
export const adminTokenSecretRef = { name: 'access', key: 'token' };

export function startSiteOperator(props: object = {}) {
  const preload = inCheckout('test/operator/controllers/garage/sites/on-pod-network.js');
  const env = { NODE_OPTIONS: `--import=${pathToFileURL(preload).href}` };
  return startOperator({ flags: ['--kinds=garage'], env, confined: false, ...props });
}

export type Site = Awaited<ReturnType<typeof startSite>>;

/** @param index Its number in the network, from 1 to 4. */
export async function startSite(network: Network, index: number, zone: string, kube: Client) {
  await useTools(garageTool);
  const kubelet = new Kubelet(kube, network, index);
  const adminHost = network.newAddress(index);
  const admin = () => kubelet.backendOf('garage', 3903);
  // All operators call from one address, so each site has a port of its own to be told by.
  const closers = [1, 2, 3, 4].map((from) =>
    network.listen(adminHost, 4000 + from, admin, { from }),
  );

  return {
    index,
    zone,
    kube,
    kubelet,
    adminUrlFor: (caller: { index: number }) => `http://${adminHost}:${4000 + caller.index}`,
    api: new AdminApi(`http://${adminHost}:${4000 + index}`, TOKEN),
    edit: (spec: object, name = 'garage') => kube.patch(CLUSTER, name, { spec }),

    /** Waits until a condition has this reason for the latest spec, and returns the status. */
    until: (type: string, reason: string, name = 'garage', kind = CLUSTER) =>
      eventually(async () => {
        const resource = await kube.get(kind, name);
        const condition = conditionIn(resource, type);
        if (
          condition?.reason === reason &&
          condition.observedGeneration === resource.metadata.generation
        )
          return resource.status;
        const lines = resource.status?.conditions?.map(
          (each) => `${each.type} ${each.reason}: ${each.message}`,
        );
        throw new Error(`${name} in ${zone} lacks ${type} ${reason}:\n${lines?.join('\n')}`);
      }, LONG),

    /** Sends a request to a pod behind one of the site's Services. */
    async s3(key: object, method: string, path: string, body?: string, service = 'garage') {
      const { host, port } = kubelet.backendOf(service, 3900);
      const request = {
        method,
        host: `${host}:${port}`,
        path,
        body,
        service: 's3',
        region: 'garage',
      };
      const { headers } = aws4.sign(request, key);
      const response = await fetch(`http://${request.host}${path}`, { method, headers, body });
      return { status: response.status, text: await response.text() };
    },

    async stop() {
      for (const close of closers) close();
      await kubelet.stop();
    },
  };
}

export function createBucket({ kube }: Site) {
  return kube.create(manifest(BUCKET, { clusterRef: { name: 'garage' } }, 'images'));
}

/** Makes a GarageKey for the bucket `images`, and returns what its Secret holds. */
export async function createKey({ kube }: Site, name: string, cluster = 'garage') {
  const bucketPermissions = [{ globalAlias: 'images', read: true, write: true }];
  await kube.create(manifest(KEY, { clusterRef: { name: cluster }, bucketPermissions }, name));
  await eventually(async () => {
    const { status, message } = conditionIn(await kube.get(KEY, name), 'Ready');
    if (status !== 'True') throw new Error(message);
  }, LONG);
  const { data } = await kube.get(kinds.Secret, name);
  const [accessKeyId, secretAccessKey, endpoint] = [
    'access-key-id',
    'secret-access-key',
    'endpoint',
  ].map((entry) => Buffer.from(data[entry], 'base64').toString());
  return { accessKeyId, secretAccessKey, endpoint };
}
