/**
 * Finds the admin API of each site that a GarageCluster shares its layout with, and polls it. For an
 * edge gateway, the one such site is the cluster that `connectTo` names.
 */
import { digest } from '../../../../../constructs/config/hash.js';
import { sourcesOf } from '../../../../../constructs/config/sources.js';
import {
  derivedAdminToken,
  readRpcSecret,
  readToken,
  rpcSecretRefOf,
  suppliedRpcSecretOf,
} from '../../../../../constructs/garage/credentials.js';
import {
  CLUSTER,
  type GarageClusterResource,
  type RemoteCluster,
  remoteSitesOf,
} from '../../../../../crds/garage/index.js';
import { kinds } from '../../../../../crds/kinds.js';
import type { Reader, ReconcileContext } from '../../../../sdk/index.js';
import { AdminApi } from '../../admin/api.js';
import { asConditionError, ConditionError, connectionsTo, handleApiOf } from '../../connection.js';
import { endpointRefusalOf } from '../../handle-token.js';
import { type ObservedSite, querySite } from './report.js';

const FAST_POLL_MS = 2000;
const SLOW_POLL_MS = 10_000;

export async function observeSites(
  cluster: GarageClusterResource,
  reader: Reader,
  context: ReconcileContext,
): Promise<ObservedSite[]> {
  const isJoining = !cluster.status?.layoutVersion;
  async function observe(
    site: Omit<ObservedSite, 'apis'>,
    finding: Promise<AdminApi[]>,
  ): Promise<ObservedSite> {
    const apis = await finding.catch(asConditionError);
    if (apis instanceof ConditionError) {
      const { reason, message } = apis;
      return { ...site, apis: [], answer: { failure: { reason, message } } };
    }
    const answer = context.poll({
      id: `site ${digest([site.name, apis.map((api) => api.fingerprint)])}`,
      call: () => querySite(apis),
      nextInMs: (_result, streak) => (isJoining && streak < 15 ? FAST_POLL_MS : SLOW_POLL_MS),
    });
    return { ...site, apis, answer };
  }

  const { clusterRef, adminApiEndpoint } = cluster.spec.connectTo ?? {};
  if (clusterRef) {
    const { name } = clusterRef;
    const target = await reader.get<GarageClusterResource>(CLUSTER, name);
    const rpcSecretRef =
      target && (target.spec.storage ? rpcSecretRefOf(target) : suppliedRpcSecretOf(target));
    const site = { name, rpcSecretRef, isLocal: target?.spec.storage !== undefined };
    return [await observe(site, targetApisOf(reader, name, target))];
  }
  if (adminApiEndpoint) {
    const name = URL.parse(adminApiEndpoint)?.host ?? 'connectTo';
    return [await observe({ name }, endpointApisOf(reader, cluster))];
  }
  return Promise.all(
    remoteSitesOf(cluster.spec).map((remote) =>
      observe({ name: remote.name, remote }, remoteApisOf(reader, cluster, remote.connection)),
    ),
  );
}

async function endpointApisOf(reader: Reader, cluster: GarageClusterResource) {
  return [await handleApiOf(reader, cluster)];
}

async function targetApisOf(
  reader: Reader,
  name: string,
  target: GarageClusterResource | undefined,
): Promise<AdminApi[]> {
  if (!target || target.spec.connectTo?.clusterRef) {
    const problem = target ? 'is itself connected to a GarageCluster' : 'not found';
    throw new ConditionError('ClusterNotFound', `GarageCluster "${name}" ${problem}`);
  }
  return (await connectionsTo(reader, target)).map(({ api }) => api);
}

/**
 * Without a token of its own, a site is sent this cluster's. If that is derived from the RPC secret,
 * then the Secret that holds the RPC secret must list the URL.
 */
async function remoteApisOf(
  reader: Reader,
  cluster: GarageClusterResource,
  { adminApiEndpoint: url, adminTokenSecretRef }: RemoteCluster['connection'],
): Promise<AdminApi[]> {
  const tokenRef = adminTokenSecretRef ?? cluster.spec.admin?.adminTokenSecretRef;
  const ref = tokenRef ?? suppliedRpcSecretOf(cluster) ?? rpcSecretRefOf(cluster);
  const secret = await reader.get(kinds.Secret, ref.name ?? '');
  const refusal = secret && endpointRefusalOf(url, secret);
  if (refusal) throw new ConditionError('TokenNotAllowed', refusal);
  const sources = sourcesOf(secret ? [secret] : []);
  const token = tokenRef ? readToken(sources, ref) : derivedAdminToken(readRpcSecret(sources, ref));
  return [new AdminApi(url, token)];
}
