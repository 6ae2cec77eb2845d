/** The fields that shape a Garage pod. A cluster's tiers and a GarageNode have the same ones. */
import * as z from 'zod';
import { flag, intOrString, line, stringMap, text } from '../schema/fields.js';
import * as k8s from '../schema/kubernetes.generated.js';
import { annotations, labels } from '../schema/metadata.js';
import { forbidden, invariant, withRules, type FieldIssue } from '../schema/rules.js';
import { distinctBy, optional } from './fields.js';
import { DEFAULT_IMAGE, GROUP, PATHS } from './identity.js';

export const CONTAINER_NAME = 'garage';

const RESERVED_VARIABLES = [
  'GARAGE_CONFIG_FILE',
  ...['RPC_SECRET', 'ADMIN_TOKEN', 'METRICS_TOKEN'].flatMap((name) => [
    `GARAGE_${name}`,
    `GARAGE_${name}_FILE`,
  ]),
];

/**
 * Matches the names of the operator's own volumes. Other containers may not mount them, since
 * `metadata` holds the node's private key.
 */
const RESERVED_VOLUME = /^(config|metadata|data(-\d+)?|rpc-secret|admin-token|metrics-token)$/;

/** Matches the names of the volumes that hold a node's metadata and blocks. */
export const DISK_VOLUME = /^(metadata|data(-\d+)?)$/;

const variable = withRules(k8s.EnvVar, {
  check: ({ name }) =>
    RESERVED_VARIABLES.includes(name) ? [forbidden(['name'], `${name} is reserved`)] : [],
});

const variableSource = withRules(k8s.EnvFromSource, {
  *check({ prefix = '' }) {
    const reachable = RESERVED_VARIABLES.find((name) => name.startsWith(prefix));
    if (reachable) {
      yield forbidden(
        ['prefix'],
        `could set the reserved ${reachable}; choose a prefix that cannot`,
      );
    }
  },
});

const container = withRules(k8s.Container, {
  *check({ name, volumeMounts = [] }): Iterable<FieldIssue> {
    if (name === CONTAINER_NAME) yield forbidden(['name'], `${name} is reserved`);
    for (const [index, mount] of volumeMounts.entries()) {
      if (!RESERVED_VOLUME.test(mount.name)) continue;
      yield forbidden(['volumeMounts', index, 'name'], `only Garage may mount ${mount.name}`);
    }
  },
});

const volume = withRules(k8s.Volume, {
  check: ({ name }) =>
    RESERVED_VOLUME.test(name) ? [forbidden(['name'], `${name} is reserved`)] : [],
});

function named<S extends z.ZodType<{ name: string }>>(item: S, max: number): z.ZodArray<S> {
  return withRules(
    z.array(item).max(max),
    distinctBy('name', ({ name }) => name),
  );
}

const podLabels = withRules(labels, {
  check: (self) =>
    Object.keys(self)
      .filter((key) => key.startsWith(`${GROUP}/`))
      .map((key) => forbidden([key], 'is reserved, as Services select by it')),
});

export const placement = {
  resources: optional(k8s.ResourceRequirements, 'Those of the Garage container.'),
  nodeSelector: optional(stringMap, 'Labels that a Kubernetes node must have.'),
  tolerations: optional(z.array(k8s.Toleration), 'The taints that the pods tolerate.'),
  affinity: optional(k8s.Affinity, 'Where the pods go.'),
  topologySpreadConstraints: optional(
    z.array(k8s.TopologySpreadConstraint),
    'How they spread; over hosts, where possible, if unset.',
  ),
  podLabels: optional(podLabels, 'Further labels of the pods.'),
  podAnnotations: optional(annotations, 'Annotations of the pods. A change restarts them.'),
  priorityClassName: optional(text, 'The PriorityClass of the pods.'),
  securityContext: optional(k8s.PodSecurityContext, "Replaces the pod's security context."),
  containerSecurityContext: optional(k8s.SecurityContext, 'Replaces that of the container.'),
};

export const environment = {
  env: optional(z.array(variable), 'Further variables.'),
  envFrom: optional(z.array(variableSource), 'Further sources of variables, each with a prefix.'),
};

export const extras = {
  initContainers: optional(named(container, 16), 'Containers that run before Garage.'),
  extraContainers: optional(named(container, 16), 'Containers that run beside Garage.'),
  extraVolumes: optional(named(volume, 32), 'Volumes for those containers.'),
};

export const podFields = { ...placement, ...environment, ...extras };
export type PodFields = z.output<z.ZodObject<typeof podFields>>;

export const imageFields = {
  image: optional(text, 'The whole image reference. It wins over `imageRepository`.'),
  imageRepository: optional(text, "A repository for the operator's default tag."),
  imagePullSecrets: optional(z.array(k8s.LocalObjectReference), 'Secrets to pull the image with.'),
  serviceAccountName: optional(text, 'The account of the pods.'),
};

export type ImageFields = z.output<z.ZodObject<typeof imageFields>>;

/** Returns the image of the first of these specs that names one, or else the default. */
export function imageOf(...specs: ImageFields[]): string {
  const { image, imageRepository = DEFAULT_IMAGE.repository } =
    specs.find((each) => Boolean(each.image) || each.imageRepository) ?? {};
  return image?.length ? image : `${imageRepository}:${DEFAULT_IMAGE.tag}`;
}

export const pullPolicy = z.enum(['Always', 'Never', 'IfNotPresent']);

export const logging = z.object({
  level: optional(line, 'The value of `RUST_LOG`.'),
  syslog: optional(flag, 'Logs to syslog.'),
  journald: optional(flag, 'Logs to journald.'),
});

export const maintenance = z.object({
  suspended: optional(flag, 'Stops every change to the children and the layout.'),
});

export const zoneFrom = z.object({
  nodeLabel: text.min(1).max(316).describe("The label of the pod's node that names the zone."),
});

export const budget = withRules(
  z.object({
    enabled: flag.default(true).describe('Whether there is a PodDisruptionBudget.'),
    minAvailable: optional(intOrString, 'All pods but one, if neither is set.'),
    maxUnavailable: optional(intOrString, 'In place of `minAvailable`.'),
  }),
  invariant({
    message: 'only one of minAvailable and maxUnavailable may be set',
    holds: (self) => self.minAvailable === undefined || self.maxUnavailable === undefined,
  }),
);

const retention = z.enum(['Retain', 'Delete']).default('Retain');

export const retentionPolicy = z.object({
  whenDeleted: retention.describe('What happens to the claims when the cluster is deleted.'),
  whenScaled: retention.describe("What happens to a node's claims once it has been drained."),
});

const SECONDS = { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 } as Record<string, number>;
const SHORTEST_SNAPSHOT_INTERVAL = 600;

/** Units of a day or more all count as one day, which is enough to compare with the minimum. */
function secondsIn(interval: string): number {
  return [...interval.matchAll(/([\d.]+)\s*([a-zM]+)/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 86_400),
    0,
  );
}

/** As a snapshot interval, this turns snapshots off. */
export const NO_SNAPSHOTS = 'off';

export const durability = {
  metadataFsync: optional(
    flag,
    'Syncs every metadata transaction to disk; on if unset, unless the copies span zones.',
  ),
  dataFsync: optional(flag, 'Syncs every block to disk.'),
  metadataSnapshotsDir: optional(
    text,
    `Where snapshots go; inside \`${PATHS.metadata}\` if unset.`,
  ),
  metadataAutoSnapshotInterval: optional(
    withRules(
      text.regex(
        /^(off|(\d+(\.\d+)?\s*(ns|us|ms|s|m|h|d|w|M|y)\s*)+)$/,
        'must be like 6h or 1h 30m, or off',
      ),
      invariant({
        message: 'must be at least 10m',
        holds: (self) => self === NO_SNAPSHOTS || secondsIn(self) >= SHORTEST_SNAPSHOT_INTERVAL,
      }),
    ),
    'How often Garage snapshots its metadata: at least `10m`, or `off`. If unset, `6h` where there is room.',
  ),
};
