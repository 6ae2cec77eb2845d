import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import { kinds } from '../../crds/kinds.js';
import { Client, ignoring } from '../../tools/cluster/client.js';
import { readKubeconfig, writeKubeconfig } from '../../tools/cluster/kubeconfig.js';
import type { RuleInput } from '../../tools/cluster/stand-ins/pods/rules.js';
import { RULES_CONFIG_MAP } from '../../tools/cluster/stand-ins/controls.js';

export { Client } from '../../tools/cluster/client.js';
export { ownCrds } from '../../tools/cluster/manifests.js';
export { freePort } from '../../tools/cluster/process.js';
/**
 * A test starts a cluster of its own if it restarts the API server or changes cluster-wide
 * settings.
 */
export { startLocalCluster } from '../../tools/cluster/local-cluster.js';

interface Cluster {
  /** This is the path of an administrator's kubeconfig. The audit log calls this user `admin`. */
  readonly kubeconfig: string;
  readonly client: Client;
}

export type NamespaceClient = Client & { readonly namespace: string };

let shared: Cluster | undefined;

/**
 * These are the namespaces that this test file has made, since Jest loads the module anew for each
 * file.
 */
export const ownNamespaces = new Set<string>();

/** Returns the cluster that all `*.int.test.ts` files share, with our CRDs and the neighbours'. */
export function sharedCluster(): Cluster {
  const kubeconfig = process.env.TEST_KUBECONFIG;
  if (!kubeconfig)
    throw new Error('Only tests named *.int.test.ts or *.slow.test.ts have a cluster.');
  return (shared ??= { kubeconfig, client: new Client(kubeconfig) });
}

/** Returns a client for a new namespace, which lasts until the whole cluster is removed. */
export async function freshNamespace({ client } = sharedCluster()): Promise<NamespaceClient> {
  const name = `test-${randomBytes(4).toString('hex')}`;
  ownNamespaces.add(name);
  await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  const kube = client.in(name) as NamespaceClient;
  // The API server refuses pods until this account exists, and their controllers would then back
  // off.
  await kube.create(serviceAccount('default')).catch(ignoring(409));
  return kube;
}

/**
 * Replaces the rules for the namespace's simulated pods, present and future. With no rule, all run
 * normally.
 */
export async function steerPods(kube: Client, ...rules: RuleInput[]): Promise<void> {
  const { apiVersion, kind } = kinds.ConfigMap;
  const data = { rules: JSON.stringify(rules) };
  await kube.apply({ apiVersion, kind, metadata: { name: RULES_CONFIG_MAP }, data });
}

/**
 * Makes a service account with a kubeconfig of its own, to test RBAC or to find its requests in the
 * audit log. It has `clusterRole` in the whole cluster, or no rights if that is `null`.
 */
export async function newAccount(
  { namespace }: NamespaceClient,
  {
    name = 'tester',
    clusterRole = 'cluster-admin' as string | null,
    cluster = sharedCluster(),
  } = {},
): Promise<Cluster & { user: string }> {
  const kube = cluster.client.in(namespace);
  const account = await kube.apply(serviceAccount(name));
  if (clusterRole) {
    const apiGroup = 'rbac.authorization.k8s.io';
    await kube.apply({
      apiVersion: `${apiGroup}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: `${namespace}-${name}` },
      roleRef: { apiGroup, kind: 'ClusterRole', name: clusterRole },
      subjects: [{ kind: 'ServiceAccount', name, namespace }],
    });
  }
  const user = `system:serviceaccount:${namespace}:${name}`;
  const { status } = await kube.request<{ status: { token: string } }>(
    'POST',
    await kube.pathOf(account, `${name}/token`),
    { body: { spec: { expirationSeconds: 86_400 } } },
  );
  const path = join(dirname(cluster.kubeconfig), `${namespace}-${name}.kubeconfig`);
  writeKubeconfig(path, { ...readKubeconfig(cluster.kubeconfig), token: status.token });
  return { user, kubeconfig: path, client: new Client(path, namespace) };
}

function serviceAccount(name: string) {
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } };
}
