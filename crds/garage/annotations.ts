/**
 * The annotations under `garage.rajsingh.info/` that users may set on each kind. A controller reads
 * one with `valueIn`, which gives undefined for a value that is not understood, so such a value never
 * does anything. Admission warns of what is refused and the controllers name it in a condition, but it
 * never makes the resource invalid.
 */
import type { KubeObject } from '../object.js';
import { type Rule, warning } from '../schema/rules.js';
import { didYouMean } from '../values/suggest.js';
import * as values from './annotation-values.js';
import { BUCKET, CLUSTER, GROUP, NODE } from './identity.js';

const PREFIX = `${GROUP}/`;
const LONGEST_QUOTE = 80;

type Annotated = Pick<KubeObject, 'metadata'>;

export interface Annotation<T = unknown> {
  /** The name with its prefix. */
  readonly key: string;
  readonly name: string;
  parse(text: string): T | undefined;
  valueIn(resource: Annotated): T | undefined;
  /** Says what is wrong with the value, if the resource has one that is not understood. */
  faultIn(resource: Annotated): string | undefined;
}

function annotation<T>(name: string, type: values.ValueType<T>): Annotation<T> {
  const key = PREFIX + name;
  const textIn = ({ metadata }: Annotated) => metadata.annotations?.[key]?.trim();
  return {
    key,
    name,
    parse: (text) => type.parse(text.trim()),
    valueIn(resource) {
      const text = textIn(resource);
      return text === undefined ? undefined : type.parse(text);
    },
    faultIn(resource) {
      const text = textIn(resource);
      if (text === undefined || type.parse(text) !== undefined) return undefined;
      const quote = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
      return `${JSON.stringify(quote)} is not understood; it must be ${type.expected}`;
    },
  };
}

const REPAIRS = values.oneOf(
  'Tables',
  'Blocks',
  'Versions',
  'MultipartUploads',
  'BlockRefs',
  'BlockRc',
  'Rebalance',
  'Aliases',
);

/** On a GarageCluster these act on all of its nodes, and on a GarageNode on that one. */
const perNode = {
  triggerSnapshot: annotation('trigger-snapshot', values.flag),
  triggerRepair: annotation('trigger-repair', REPAIRS),
  scrubCommand: annotation('scrub-command', values.oneOf('start', 'pause', 'resume', 'cancel')),
  retryBlockResync: annotation('retry-block-resync', values.flagOrBlockHashes),
};

export const clusterAnnotations = {
  ...perNode,
  purgeBlocks: annotation('purge-blocks', values.blockHashes),
  revertLayout: annotation('revert-layout', values.flag),
  forceLayoutApply: annotation('force-layout-apply', values.flag),
  connectNodes: annotation('connect-nodes', values.peers),
  skipDeadNodes: annotation('skip-dead-nodes', values.flag),
  allowMissingData: annotation('allow-missing-data', values.flag),
  drain: annotation('drain', values.flag),
  verifyRedundancy: annotation('verify-redundancy', values.token),
  purgeClusterLayout: annotation('purge-cluster-layout', values.factorChange),
  purgeClusterLayoutAbort: annotation('purge-cluster-layout-abort', values.flag),
  outOfService: annotation('node-local-out-of-service', values.poolMember),
  acknowledgeUnverified: annotation(
    'node-local-out-of-service-acknowledge-unverified',
    values.nodeId,
  ),
  replaceIdentity: annotation('node-local-replace-identity', values.poolMemberWithId),
};

export const nodeAnnotations = {
  ...perNode,
  drain: annotation('drain', values.flag),
  cycle: annotation('cycle', values.flag),
  acknowledgeLostSource: annotation('acknowledge-lost-source', values.nodeId),
};

export const bucketAnnotations = {
  cleanupMpu: annotation('cleanup-mpu', values.flag),
  cleanupMpuOlderThan: annotation('cleanup-mpu-older-than', values.durationInMillis),
};

const BY_KIND = new Map<string, Annotation[]>([
  [CLUSTER.kind, Object.values(clusterAnnotations)],
  [NODE.kind, Object.values(nodeAnnotations)],
  [BUCKET.kind, Object.values(bucketAnnotations)],
]);

const NO_LEGACY_LAYOUT = 'it migrates a legacy layout, which this operator never had';

/** The upstream operator knows these names, and here they have nothing to act on. */
const INAPPLICABLE = new Map([
  ['retry-migration', NO_LEGACY_LAYOUT],
  ['migrate-legacy-rpc-secret', NO_LEGACY_LAYOUT],
  ['acknowledge-legacy-config-migration', NO_LEGACY_LAYOUT],
  ['force-delete-unrevoked-operator-tokens', 'this operator stores no admin token in Garage'],
  ['recover-storage-rollout', 'a stopped rollout goes on by itself once its cause is mended'],
  ['consul-credential-rotation-ready', 'new credentials are rolled out without being confirmed'],
  ['pause-reconcile', 'set spec.maintenance.suspended instead'],
  ['scrub-tranquility', 'set spec.workers.scrubTranquility instead'],
  ['skip-layout', `use ${nodeAnnotations.drain.key} to take a node out of the layout`],
]);

/**
 * The upstream operator keeps its own records in annotations whose names start like this. A resource
 * that is taken over from it still has them, and they are no request of a user.
 */
const UPSTREAM_RECORDS = [
  'bucket-decode-errors',
  'bucket-lookup-timeouts',
  'bucket-reservation-alias',
  'cosi-',
  'finalization-retries',
  'key-replacement-nonce',
  'kubernetes-node',
  'node-local-pool-',
  'operator-',
  'resolved-import-access-key-id',
  'rpc-identity-',
  'static-',
  'v1beta2-',
];

export interface RefusedAnnotation {
  readonly key: string;
  readonly message: string;
}

export function refusedAnnotationsOf(resource: KubeObject): RefusedAnnotation[] {
  return Object.keys(resource.metadata.annotations ?? {})
    .filter((key) => key.startsWith(PREFIX))
    .flatMap((key) => {
      const cause = refusalOf(resource, key.slice(PREFIX.length));
      return cause ? { key, message: `is refused and does nothing: ${cause}` } : [];
    });
}

function refusalOf(resource: KubeObject, name: string): string | undefined {
  const isNamed = (each: Annotation) => each.name === name;
  const known = BY_KIND.get(resource.kind) ?? [];
  const own = known.find(isNamed);
  if (own) return own.faultIn(resource);
  if (UPSTREAM_RECORDS.some((start) => name.startsWith(start))) return undefined;

  const homes = [...BY_KIND].filter(([, table]) => table.some(isNamed)).map(([kind]) => kind);
  if (homes.length > 0) return `it belongs on a ${homes.join(' or a ')}`;
  const names = known.map((each) => each.name);
  return (
    INAPPLICABLE.get(name) ?? `a ${resource.kind} has no such annotation${didYouMean(name, names)}`
  );
}

export const warnOfRefusedAnnotations: Rule<KubeObject> = {
  check: (self) =>
    refusedAnnotationsOf(self).map(({ key, message }) =>
      warning(['metadata', 'annotations', key], message),
    ),
};
