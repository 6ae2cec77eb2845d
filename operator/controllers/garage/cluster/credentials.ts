/**
 * Plans the Secrets from which a cluster's pods take the RPC secret and the tokens. `plan.ts` calls
 * this first, because the pod templates name the resulting Secret.
 */
import { attempt, InputError } from '../../../../constructs/config/input-error.js';
import {
  GarageCredentials,
  readRpcSecret,
  readToken,
  RpcSecret,
  rpcSecretRefOf,
  SECRET_KEYS,
  type SecretKeyRef,
  suppliedRpcSecretOf,
} from '../../../../constructs/garage/credentials.js';
import { type GarageClusterResource, sharesLayout } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { conditionOf, isOfKind, type PlanBuilder } from '../../../sdk/index.js';
import { newScope } from '../common.js';
import { compatibleApiOf } from './sites/edge.js';
import type { Observation } from './observe.js';
import { ROLLOUT } from './rollout.js';

export const CREDENTIALS = 'CredentialsReady';

type ClusterPlanBuilder = PlanBuilder<GarageClusterResource>;

/**
 * Returns the name of the Secret for new pods. While an input is missing, it is the last good one.
 */
export function planCredentials(
  builder: ClusterPlanBuilder,
  observed: Observation,
): string | undefined {
  const cluster = builder.resource;
  const { sources } = observed;
  const scope = newScope();
  const last = cluster.status?.credentialsSecretName;
  const supplied = suppliedRpcSecretOf(cluster) ?? observed.sites?.[0]?.rpcSecretRef;
  if (!last && !mayStartPods(builder, observed, supplied)) return undefined;
  const rendered = attempt(() => {
    const rpcSecret = rpcSecretOf(cluster, observed, supplied);
    const credentials = new GarageCredentials(scope, 'Credentials', {
      cluster,
      rpcSecret,
      sources,
    });
    credentials.node.addDependency(new RpcSecret(scope, 'RpcSecret', { cluster, rpcSecret }));
    return { rpcSecret, name: credentials.name };
  });
  if (rendered instanceof InputError) {
    builder.keep(...builder.children.all.filter((child) => isOfKind(child, kinds.Secret)));
    builder.markFalse(CREDENTIALS, 'WaitingForSecret', rendered.message);
    return last;
  }
  if (!builder.write(scope)) {
    if (last) builder.keep(builder.live(kinds.Secret, last));
    builder.markFalse(CREDENTIALS, 'Updating', `Secret ${rendered.name} is being written`);
    return last;
  }

  const suppliedValue = supplied && attempt(() => readRpcSecret(sources, supplied));
  if (typeof suppliedValue === 'string' && suppliedValue !== rendered.rpcSecret) {
    const message = `Secret "${supplied?.name ?? ''}" has a new RPC secret, which is not used: nodes with different ones cannot meet`;
    builder.warn(CREDENTIALS, 'RpcSecretChanged', message);
  } else
    builder.markTrue(CREDENTIALS, 'Available', `pods take their secrets from ${rendered.name}`);
  builder.status.credentialsSecretName = rendered.name;
  return rendered.name;
}

/** The pods of a cluster with `connectTo` depend on the other cluster before they first start. */
function mayStartPods(
  builder: ClusterPlanBuilder,
  { nodeObjects, sites = [] }: Observation,
  supplied: SecretKeyRef | undefined,
): boolean {
  const { connectTo, gateway } = builder.resource.spec;
  if (!connectTo) return true;
  if (!gateway && nodeObjects.every(({ node }) => node.spec.external)) {
    for (const type of [CREDENTIALS, ROLLOUT])
      builder.markTrue(type, 'NoPods', 'every node is external');
    return false;
  }
  if (!supplied) {
    const message =
      'gateways need the RPC secret: set connectTo.rpcSecretRef, or a connectTo.clusterRef to a GarageCluster that exists';
    return builder.markFalse(CREDENTIALS, 'WaitingForSecret', message);
  }
  // Garage dials its bootstrap peers unasked, and those exit if its factor is higher than theirs.
  if (
    !connectTo.bootstrapPeers?.length ||
    sites.length === 0 ||
    compatibleApiOf(builder.resource, sites)
  )
    return true;
  const message =
    'no pod starts until the other cluster is known to have the same factor; see GatewayConnected';
  return builder.markFalse(CREDENTIALS, 'WaitingForCluster', message);
}

export function reportAdminToken(builder: ClusterPlanBuilder, { sources }: Observation): void {
  const type = 'OperatorAdminTokenReady';
  const ref = builder.resource.spec.admin?.adminTokenSecretRef;
  const token = ref && attempt(() => readToken(sources, ref));
  if (token instanceof InputError) builder.markFalse(type, 'WaitingForSecret', token.message);
  else if (ref) builder.markTrue(type, 'Available', `Secret "${ref.name ?? ''}" holds the token`);
  else if (conditionOf(builder.resource, type))
    builder.markTrue(type, 'Derived', 'the token is derived from the RPC secret');
}

/**
 * The RPC secret that the pods already have comes first. Nodes with different secrets cannot
 * connect, so editing or deleting the supplied Secret would otherwise split the cluster. A site that
 * has yet to get a layout holds nothing, so it can still correct a wrong secret.
 */
function rpcSecretOf(
  cluster: GarageClusterResource,
  { sources, credentialsNames, randomSecret }: Observation,
  supplied: SecretKeyRef | undefined,
): string {
  const key = SECRET_KEYS.GARAGE_RPC_SECRET;
  const { layoutVersion, replicationFactor, credentialsSecretName = '' } = cluster.status ?? {};
  const isJoining = sharesLayout(cluster.spec) && layoutVersion === 0 && !replicationFactor;
  if (supplied && isJoining) return readRpcSecret(sources, supplied);
  const stored = [credentialsSecretName, ...credentialsNames, rpcSecretRefOf(cluster).name].find(
    (name) => sources.secrets?.[name],
  );
  const ref = stored ? { name: stored, key } : supplied;
  return ref ? readRpcSecret(sources, ref) : randomSecret;
}
