/**
 * The controller of GarageAdminToken. It keeps a random token in a Secret and reports whether the
 * cluster uses it, without calling Garage.
 */
import { createHmac } from 'node:crypto';
import { sha256 } from '../../../constructs/config/hash.js';
import { attempt, InputError } from '../../../constructs/config/input-error.js';
import { readToken } from '../../../constructs/garage/credentials.js';
import { TokenSecret } from '../../../constructs/garage/secrets.js';
import {
  CLUSTER,
  garageAdminTokenKind,
  type GarageAdminTokenResource as Token,
  type GarageClusterResource,
  OWNS,
  tokenTemplateOf,
} from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import type { KubeObject } from '../../../crds/object.js';
import {
  type Children,
  type Controller,
  type ControllerContext,
  type DeletionContext,
  type Plan,
  PlanBuilder,
} from '../../sdk/index.js';
import { isBeingTornDown, newScope, ownershipOf, randomFor, readSecrets } from './common.js';
import { blocked } from './deletion.js';

const TOKEN_READY = 'TokenReady';
const DIGEST_PREFIX = 'hmac-sha256:';

interface Observation {
  readonly cluster?: GarageClusterResource;
  readonly children: Children;
  /** The token in the Secret, or a new one if the Secret has none. */
  readonly token: string;
  readonly clusterDomain: string;
}

export function tokenController({
  clusterDomain,
}: ControllerContext): Controller<Token, Observation> {
  return {
    kind: garageAdminTokenKind,
    component: 'garageadmintoken-controller',
    readiness: [TOKEN_READY],
    ownership: ownershipOf(
      garageAdminTokenKind,
      OWNS.token,
      async (resource, _children, context) => {
        const cluster = await clusterOf(resource, context);
        if (!cluster || isBeingTornDown(cluster) || !isSelected(resource, cluster)) return {};
        const message = `GarageCluster "${cluster.metadata.name}" still names this token's Secret`;
        const deletion = blocked('TokenInUse', message);
        return { ...deletion, status: { ...deletion.status, ...withoutPlainDigest(resource) } };
      },
    ),
    async observe(resource, context) {
      const { name, tokenKey: key } = tokenTemplateOf(resource);
      const sources = await readSecrets(await context.cluster(undefined), [name]);
      const stored = attempt(() => readToken(sources, { name, key }));
      const token =
        stored instanceof InputError ? randomFor(resource, resource.status?.tokenDigest) : stored;
      return {
        cluster: await clusterOf(resource, context),
        children: context.children,
        token,
        clusterDomain,
      };
    },
    plan,
  };
}

async function clusterOf({ spec }: Token, context: DeletionContext) {
  return (await context.cluster(undefined)).get<GarageClusterResource>(
    CLUSTER,
    spec.clusterRef.name,
  );
}

function isSelected(resource: Token, { spec }: GarageClusterResource): boolean {
  const { name, tokenKey } = tokenTemplateOf(resource);
  const ref = spec.admin?.adminTokenSecretRef;
  return ref?.name === name && ref.key === tokenKey;
}

/** Clears a stored digest that is the token's plain SHA-256, because keys can be computed from that. */
function withoutPlainDigest({ status }: Token): Partial<Token['status']> {
  return status?.tokenDigest?.startsWith(DIGEST_PREFIX)
    ? {}
    : { tokenDigest: undefined, tokenId: undefined };
}

function plan(resource: Token, { cluster, children, token, clusterDomain }: Observation): Plan {
  const builder = new PlanBuilder(resource, children);
  const { name, tokenKey } = tokenTemplateOf(resource);
  const clusterName = `GarageCluster "${resource.spec.clusterRef.name}"`;
  Object.assign(builder.status, { phase: 'Pending' }, withoutPlainDigest(resource));
  if (!cluster) {
    builder.markFalse(TOKEN_READY, 'ClusterNotFound', `${clusterName} not found`);
    return builder.build({ gated: true });
  }
  // The upstream operator's Secret is immutable, and a new one would hold another token.
  const live = builder.live<KubeObject & { immutable?: boolean }>(kinds.Secret, name);
  const secret = new TokenSecret(newScope(), 'Secret', { resource, cluster, token, clusterDomain });
  if (live?.immutable) builder.keep(live);
  else if (!builder.write(secret)) {
    builder.markFalse(TOKEN_READY, 'Updating', `Secret ${name} is being written`);
    return builder.build({ gated: false });
  }

  // Only those who may read the Secret can see its UID, so others cannot test guesses of the token.
  const digestKey = live?.metadata.uid ?? randomFor(resource, 'digest');
  const digest = createHmac('sha256', digestKey).update(token).digest('hex');
  const tokenDigest = DIGEST_PREFIX + digest;
  // Version 0.1.0 and the upstream operator each stored a form of the plain hash.
  const unchanged = [undefined, tokenDigest, sha256(token), `sha256:${sha256(token)}`];
  if (!unchanged.includes(resource.status?.tokenDigest)) {
    builder.recordEvent(
      'Warning',
      'TokenChanged',
      `Secret ${name} has a new token, which Garage takes as its pods restart`,
    );
  }
  const secretRef = { name, namespace: resource.metadata.namespace };
  Object.assign(builder.status, { tokenDigest, tokenId: digest.slice(0, 12), secretRef });
  if (isSelected(resource, cluster)) {
    builder.status.phase = 'Ready';
    builder.markTrue(TOKEN_READY, 'Selected', `${clusterName} uses the token in Secret ${name}`);
  } else {
    const message = `the token opens nothing until spec.admin.adminTokenSecretRef of ${clusterName} has name ${name} and key ${tokenKey}`;
    builder.markFalse(TOKEN_READY, 'NotSelected', message);
  }
  return builder.build({ gated: false });
}
