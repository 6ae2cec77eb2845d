/**
 * The schema of a node-local pool, which keeps a Garage node's data in folders of the Kubernetes Node
 * that it runs on. The rules refuse an edit that would take a folder away from a node.
 */
import { posix } from 'node:path';
import * as z from 'zod';
import { dnsName, flag, keyedList, text } from '../schema/fields.js';
import { LabelSelector } from '../schema/kubernetes.generated.js';
import type { Path } from '../schema/path.js';
import { type FieldIssue, invalid, invariant, withRules } from '../schema/rules.js';
import { compareQuantities, type Quantity } from '../values/quantity.js';
import { checked, optional, size } from './fields.js';
import { GROUP, PATHS } from './identity.js';
import { podFields } from './pods.js';
import { checkExpressions, checkLabelText } from './selectors.js';

export const POOL_LABEL = `${GROUP}/node-local-pool`;
export const HOST_LABEL = `${GROUP}/kubernetes-node`;

/** The file that shows that a disk is mounted. Only an administrator creates it. */
export const VOLUME_MARKER = '.garage-volume-id';

const folderPath = checked(
  text,
  (self) =>
    (!/^\/.*[^/]$/.test(self) || posix.normalize(self) !== self) &&
    'must be an absolute path other than "/", without ".", ".." or a slash at its end',
);

const hostFolder = z.object({
  hostPath: folderPath.describe('The folder on the Kubernetes Node.'),
  hostPathType: z
    .enum(['Directory', 'DirectoryOrCreate'])
    .default('Directory')
    .describe(`A \`Directory\` must hold the file \`${VOLUME_MARKER}\`, or no pod starts.`),
});

const hostDisk = withRules(
  hostFolder.extend({
    path: folderPath.describe('Where it is mounted.'),
    capacity: optional(size, "Its share of the node's blocks."),
    readOnly: optional(flag, 'Garage writes no new blocks to it.'),
  }),
  invariant({
    message: 'must have a capacity or be readOnly, and not both',
    holds: ({ readOnly = false, capacity }) => readOnly === (capacity === undefined),
  }),
);

const folders = z.object({
  metadata: hostFolder.describe("Holds a node's identity and tables. It cannot be changed."),
  data: optional(hostFolder, 'Holds the blocks of objects.'),
  dataPaths: optional(
    keyedList(hostDisk, ['path']).max(32),
    'Several disks in place of `data`. One can be added or made `readOnly`, but not removed.',
  ),
});
export type HostPaths = z.output<typeof folders>;

export interface HostDisk extends z.output<typeof hostFolder> {
  /** The field that declares it. */
  readonly at: Path;
  readonly path: string;
  readonly capacity?: Quantity;
  readonly readOnly?: boolean;
}

export function hostDisksOf({ metadata, data, dataPaths = [] }: HostPaths): HostDisk[] {
  return [
    { ...metadata, at: ['metadata'], path: PATHS.metadata },
    ...(data ? [{ ...data, at: ['data'], path: PATHS.data }] : []),
    ...dataPaths.map((disk, index) => ({ ...disk, at: ['dataPaths', index] })),
  ];
}

/** Whether two folders are the same, or one is inside the other. */
export function overlap(a: string, b: string): boolean {
  return `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
}

function* checkFolders(self: HostPaths): Iterable<FieldIssue> {
  const { data, dataPaths = [] } = self;
  if ((data === undefined) === (dataPaths.length === 0))
    yield invalid([], 'exactly one of data or dataPaths must be set');
  else if (!data && dataPaths.every(({ readOnly }) => readOnly))
    yield invalid(['dataPaths'], 'needs a disk that is not readOnly');
  const disks = hostDisksOf(self);
  for (const [index, disk] of disks.entries()) {
    for (const field of ['hostPath', 'path'] as const) {
      const earlier = disks.slice(0, index).map((each) => each[field]);
      const taken = field === 'path' ? [PATHS.config, ...earlier] : earlier;
      const other = taken.find((each) => overlap(each, disk[field]));
      if (other) yield invalid([...disk.at, field], `overlaps ${other}`);
    }
  }
}

/** Garage cannot show that a folder is empty on every node, so none is ever taken away. */
function* unsafeFolderChanges(self: HostPaths, previous: HostPaths): Iterable<FieldIssue> {
  const disks = hostDisksOf(self);
  for (const { at, path, hostPath, hostPathType } of hostDisksOf(previous)) {
    const disk = disks.find((each) => each.path === path);
    if (disk?.hostPath !== hostPath) {
      const message = `must keep ${hostPath} mounted at ${path}; to give it up, move the nodes to a new pool`;
      yield invalid(disk ? [...disk.at, 'hostPath'] : at.slice(0, 1), message);
    } else if (hostPathType === 'Directory' && disk.hostPathType !== hostPathType) {
      const message = 'must stay Directory, or a disk that is not mounted would look empty';
      yield invalid([...disk.at, 'hostPathType'], message);
    }
  }
}

export const hostPaths = withRules(folders, { check: checkFolders });

const selector = withRules(LabelSelector, {
  *check(self) {
    if (Object.keys(self.matchLabels ?? {}).length + (self.matchExpressions?.length ?? 0) === 0)
      yield invalid([], 'must not be empty, which would select every Node');
    yield* checkExpressions(self);
    yield* checkLabelText(self);
  },
});

const addressTemplate = text.regex(
  /^(([-\w.]|\{nodeName\})+|\[[\da-fA-F:.]+\]):\d{1,5}$/,
  'must be a host and a port, such as {nodeName}.example.com:3901',
);

const { nodeSelector, ...poolPodFields } = podFields;

const pool = withRules(
  folders.extend({
    name: dnsName.max(63).describe('Its name, which is part of the names of its GarageNodes.'),
    selector: selector.describe('The Kubernetes Nodes that each get a Garage node.'),
    capacity: checked(
      size,
      (self) => compareQuantities(self, 1024) < 0 && 'must be at least 1Ki',
    ).describe('The weight of each node in the layout, in bytes.'),
    network: optional(
      z.object({
        rpcPublicAddrTemplate: optional(
          addressTemplate,
          'The `host:port` that a node advertises; `{nodeName}` is filled in.',
        ),
      }),
      'How other sites reach the nodes.',
    ),
    podTemplate: optional(
      z.object(poolPodFields),
      'The pod fields. Those of `storage` do not apply to a pool.',
    ),
  }),
  { check: checkFolders },
);
export type NodeLocalPool = z.output<typeof pool>;

export const nodeLocalPools = withRules(keyedList(pool, ['name']).max(32), {
  *check(self, { previous }) {
    for (const [index, each] of self.entries()) {
      const before = previous?.find(({ name }) => name === each.name);
      for (const issue of before ? unsafeFolderChanges(each, before) : [])
        yield { ...issue, at: [index, ...issue.at] };
    }
  },
});

export const poolNodeFields = {
  backing: optional(
    z.enum(['StatefulSet', 'NodeLocalPool']),
    'The operator sets `NodeLocalPool` on the nodes that it makes for a pool.',
  ),
  kubernetesNodeName: optional(text, "For a pool's node: the Kubernetes Node that it runs on."),
  nodeLocalPoolName: optional(text, "For a pool's node: the pool."),
  hostPaths: optional(hostPaths, "For a pool's node: its folders, in place of `storage`."),
};

export const poolStatusFields = {
  nodeLocalPools: optional(
    z.array(
      z.object({
        name: text.describe('The name of the pool.'),
        selectedNodes: z.array(text).describe('The Kubernetes Nodes that its selector matches.'),
      }),
    ),
    'One entry for each node-local pool.',
  ),
  outOfServiceNode: optional(text, 'The GarageNode that is stopped for work on its disks.'),
};
