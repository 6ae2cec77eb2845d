/**
 * Renders the children of Garage's kinds from files alone, without a cluster. The commands
 * `validate`, `synth` and `diff` use these renderers.
 */
import { App, Chart } from 'cdk8s';
import type { Construct } from 'constructs';
import * as crds from '../../crds/garage/index.js';
import type { Kind } from '../../crds/kinds.js';
import type { Resource } from '../../crds/object.js';
import { attempt, InputError } from '../config/input-error.js';
import type { Sources } from '../config/sources.js';
import type { Renderer, RenderContext } from '../renderer.js';
import { autoNodesOf } from './auto-nodes.js';
import {
  consulEntriesOf,
  credentialsBaseName,
  GarageCredentials,
  readRpcSecret,
  readToken,
  RpcSecret,
  rpcSecretRefOf,
  suppliedRpcSecretOf,
} from './credentials.js';
import { CONSUL_KEYS } from './discovery.js';
import {
  assumedClusterWarnings,
  clusterOf,
  contextAt,
  find,
  namedClusterOf,
  targetOf,
} from './file-references.js';
import { GarageCluster, GarageNode, hasWorkload } from './garage.js';
import { websiteUrlOf } from './names.js';
import { publicAddressesOf, PublicServices } from './public-endpoint.js';
import {
  generatedCredentials,
  importedCredentials,
  KeySecret,
  type S3Credentials,
  TokenSecret,
} from './secrets.js';
import { exposureProblem, WebsiteExposure } from './website.js';

type Cluster = crds.GarageClusterResource;
type Key = crds.GarageKeyResource;

/** Makes a renderer that finds its problems by rendering and catching the input error. */
function renderer<R extends Resource>(
  kind: Kind,
  render: Renderer<R>['render'],
  warnings?: Renderer<R>['warnings'],
): Renderer<R> {
  return {
    kind,
    render,
    warnings,
    problems: (resource, context) =>
      [attempt(() => render(scratchChart(), resource, context))].filter(
        (each) => each instanceof InputError,
      ),
  };
}

function scratchChart(): Chart {
  return new Chart(new App(), 'Scratch');
}

/** Without a cluster, only the addresses of node ports are known, and the pods are taken to use IPv4. */
function withAssumedNetwork(cluster: Cluster, nodes: crds.GarageNodeResource[]): Cluster {
  const publicAddresses = publicAddressesOf({ cluster, nodes });
  return {
    ...cluster,
    status: { observedGeneration: -1, ipFamily: 'IPv4', ...cluster.status, publicAddresses },
  };
}

/** Returns the nodes of the `Auto` tiers, and those that the files add. */
function nodesOf(cluster: Cluster, { resources }: RenderContext): crds.GarageNodeResource[] {
  const written = (resources as crds.GarageNodeResource[]).filter(
    ({ kind, spec }) => kind === crds.NODE.kind && spec.clusterRef.name === cluster.metadata.name,
  );
  const nodes = [...autoNodesOf(cluster), ...written];
  return [...new Map(nodes.map((node) => [node.metadata.name, node])).values()];
}

/** Returns `undefined` if the operator would generate a random RPC secret. */
function rpcSecretOf(cluster: Cluster, sources: Sources): string | undefined {
  const supplied = suppliedRpcSecretOf(cluster);
  if (supplied) return readRpcSecret(sources, supplied);
  const stored = rpcSecretRefOf(cluster);
  return sources.secrets?.[stored.name] && readRpcSecret(sources, stored);
}

/** Returns what a node takes from the cluster's credentials. */
function renderSecrets(scope: Construct, cluster: Cluster, context: RenderContext) {
  const { sources } = context;
  const rpcSecret =
    rpcSecretOf(cluster, sources) ?? rpcSecretOf(targetOf(cluster, context), sources);
  if (!rpcSecret) return { credentialsSecretName: credentialsBaseName(cluster) };
  new RpcSecret(scope, 'RpcSecret', { cluster, rpcSecret });
  const { name } = new GarageCredentials(scope, 'Credentials', { cluster, rpcSecret, sources });
  return {
    credentialsSecretName: name,
    consulToken: consulEntriesOf(cluster, sources)[CONSUL_KEYS.token],
  };
}

const clusterRenderer = renderer<Cluster>(
  crds.CLUSTER,
  (scope, resource, context) => {
    if (!crds.hasTiers(resource.spec)) return;
    const nodes = nodesOf(resource, context);
    const cluster = withAssumedNetwork(resource, nodes);
    const credentials = renderSecrets(scope, cluster, context);
    new PublicServices(scope, 'Public', { cluster, nodes });
    new GarageCluster(scope, 'Cluster', { cluster });
    for (const node of autoNodesOf(cluster)) {
      new GarageNode(scope, node.metadata.name, { cluster, node, ...credentials });
    }
  },
  ({ spec }) =>
    spec.storage && !spec.network?.rpcSecretRef
      ? [
          'the RPC secret is random, so Secrets that follow from it are shown only if the files hold it',
        ]
      : [],
);

const nodeRenderer = renderer<crds.GarageNodeResource>(crds.NODE, (scope, node, context) => {
  if (!hasWorkload(node)) return;
  const parent = namedClusterOf(node, context);
  const cluster = withAssumedNetwork(parent, nodesOf(parent, context));
  const credentials = renderSecrets(scratchChart(), cluster, context);
  new GarageNode(scope, 'Node', { cluster, node, ...credentials });
});

const bucketRenderer = renderer<crds.GarageBucketResource>(
  crds.BUCKET,
  (scope, bucket, context) => {
    if (!bucket.spec.websiteExposure) return;
    const props = { bucket, cluster: clusterOf(bucket, context) };
    const problem = exposureProblem(props);
    if (problem)
      throw new InputError(
        'Invalid',
        { ...bucket.metadata, kind: bucket.kind },
        `cannot be exposed: ${problem}`,
      );
    new WebsiteExposure(scope, 'Website', props);
  },
  (bucket, context) => (bucket.spec.websiteExposure ? assumedClusterWarnings(bucket, context) : []),
);

const PLACEHOLDER_CREDENTIALS = {
  accessKeyId: 'placeholder-for-a-generated-key',
  secretAccessKey: 'placeholder-for-a-generated-secret',
};

/** Returns `undefined` if the credentials would be derived from a random RPC secret. */
function credentialsOf(key: Key, context: RenderContext): S3Credentials | undefined {
  const { sources } = contextAt(key, key.spec.clusterRef, context);
  const seed = rpcSecretOf(clusterOf(key, context), sources);
  const imported = importedCredentials(key, context.sources);
  return imported ?? (seed ? generatedCredentials(seed, key) : undefined);
}

function renderKey(scope: Construct, key: Key, context: RenderContext, fallback?: S3Credentials) {
  const credentials = credentialsOf(key, context) ?? fallback;
  if (!credentials) return;
  const cluster = clusterOf(key, context);
  const [only, ...others] = key.spec.bucketPermissions ?? [];
  const named = find(crds.BUCKET, key, only?.bucketRef, context) as
    crds.GarageBucketResource | undefined;
  const name = named ? crds.aliasOf(named) : only?.globalAlias;
  const websiteUrl = name && named?.spec.website?.enabled ? websiteUrlOf(cluster, name) : undefined;
  const bucket = others.length === 0 ? { name, websiteUrl } : undefined;
  const front = namedClusterOf(key, context);
  new KeySecret(scope, 'Secret', {
    key,
    cluster: crds.isEdgeGateway(front.spec) ? front : cluster,
    credentials,
    bucket,
  });
}

const keyRenderer: Renderer<Key> = {
  ...renderer<Key>(crds.KEY, renderKey, (key, context) => [
    ...assumedClusterWarnings(key, context),
    ...(attempt(() => credentialsOf(key, context))
      ? []
      : [
          'its credentials are random, so what reads its Secret holds placeholders unless the files have it',
        ]),
  ]),
  renderSharedSecrets(scope, key, context) {
    renderKey(scope, key, context, PLACEHOLDER_CREDENTIALS);
  },
};

const tokenRenderer = renderer<crds.GarageAdminTokenResource>(
  crds.TOKEN,
  (scope, resource, context) => {
    const { name, tokenKey: key } = crds.tokenTemplateOf(resource);
    if (!context.sources.secrets?.[name]) return;
    const token = readToken(context.sources, { name, key });
    new TokenSecret(scope, 'Secret', {
      resource,
      token,
      cluster: clusterOf(resource, context),
    });
  },
  () => ['the token is random, so its Secret is shown only if the files hold it'],
);

export const garageRenderers: readonly Renderer[] = [
  clusterRenderer,
  nodeRenderer,
  bucketRenderer,
  keyRenderer,
  tokenRenderer,
];
