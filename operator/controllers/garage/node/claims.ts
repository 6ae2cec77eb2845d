/**
 * Plans the changes to a node's volume claims. The StatefulSet creates the claims, and they are
 * never replaced, so a new size or attributes class is patched into them.
 */
import { podNameOf, tierOf } from '../../../../constructs/garage/names.js';
import {
  claimNameOf,
  type Disk,
  disksOfNode,
  isTemplated,
} from '../../../../constructs/garage/volumes.js';
import {
  CLUSTER_LABEL,
  DISK_VOLUME,
  type GarageClusterResource,
  type GarageNodeResource,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import {
  type Action,
  type ApiClient,
  type Claim,
  compareClaimSize,
  growClaim,
  hasStatus,
  isBound,
  type PlanBuilder,
  type Reader,
} from '../../../sdk/index.js';
import { action, failureOf, type ActionResults } from '../common.js';

export const ATTRIBUTES = 'VolumeAttributesClassApplied';
const SIZED = 'VolumesSized';

/**
 * The reasons are ordered from worst to best, and a condition reports the worst one of any claim.
 */
export const ATTRIBUTE_REASONS = [
  'Unsupported',
  'Infeasible',
  'WaitingForBind',
  'ModifyInProgress',
  'Applied',
] as const;

const UNSUPPORTED_RETRY_MS = 300_000;

export interface ClaimedDisk extends Disk {
  readonly claimName: string;
  readonly claim?: Claim;
}

/** Returns the disks whose claims the StatefulSet creates, which leaves out an `existingClaim`. */
export function claimedDisksOf(
  reader: Pick<Reader, 'list'>,
  node: GarageNodeResource,
): ClaimedDisk[] {
  return disksOfNode(node)
    .filter(isTemplated)
    .map((disk) => {
      const claimName = claimNameOf(node, disk);
      const [claim] = reader.list<Claim>(
        kinds.PersistentVolumeClaim,
        ({ metadata }) => metadata.name === claimName,
      );
      return { ...disk, claimName, claim };
    });
}

export function claimRefsOf(disks: readonly ClaimedDisk[]): { name: string; uid?: string }[] {
  return disks.flatMap(({ claim, claimName }) =>
    claim ? { name: claimName, uid: claim.metadata.uid } : [],
  );
}

/** Returns the claims that an earlier node of this name has left, and that no disk in the spec uses. */
export function unusedClaimsOf(reader: Pick<Reader, 'list'>, node: GarageNodeResource): string[] {
  const suffix = `-${podNameOf(node.metadata.name)}`;
  const used = disksOfNode(node).map((disk) =>
    isTemplated(disk) ? claimNameOf(node, disk) : disk.existingClaim,
  );
  const isUnused = ({ metadata: { name, labels, deletionTimestamp } }: Claim) =>
    labels?.[CLUSTER_LABEL] === node.spec.clusterRef.name &&
    name.endsWith(suffix) &&
    DISK_VOLUME.test(name.slice(0, -suffix.length)) &&
    !used.includes(name) &&
    !deletionTimestamp;
  return reader
    .list(kinds.PersistentVolumeClaim, isUnused)
    .map(({ metadata }) => metadata.name)
    .sort();
}

/**
 * Returns the actions that delete a node's claims, if the retention policy of its tier asks for
 * that.
 */
export function deleteClaims(
  reader: Pick<Reader, 'list'>,
  { spec }: GarageClusterResource,
  node: GarageNodeResource,
  trigger: 'whenDeleted' | 'whenScaled',
): Action[] {
  if (spec[tierOf(node)]?.pvcRetentionPolicy?.[trigger] !== 'Delete') return [];
  return claimedDisksOf(reader, node).flatMap(({ claim, claimName }) =>
    claim && !claim.metadata.deletionTimestamp
      ? action(`delete ${claimName}`, (client) =>
          client.delete(kinds.PersistentVolumeClaim, claim.metadata),
        )
      : [],
  );
}

export function planGrowth(
  builder: PlanBuilder,
  disks: readonly ClaimedDisk[],
  results: ActionResults,
): boolean {
  const bound = disks.flatMap(({ claim, ...disk }) => (isBound(claim) ? { ...disk, claim } : []));
  const sized = (...states: ReturnType<typeof compareClaimSize>[]) =>
    bound.filter(({ claim, size }) => states.includes(compareClaimSize(claim, size)));
  const actions = sized('RequestsLess').map(({ claim, size }) => growClaim(claim, size));
  builder.actions.push(...actions);

  const names = (among: readonly ClaimedDisk[]) =>
    among.map(({ claimName }) => claimName).join(', ');
  const failure = failureOf(actions, results);
  if (failure) return builder.warn(SIZED, 'GrowthRefused', failure);
  const larger = sized('RequestsMore');
  if (larger.length > 0)
    return builder.markFalse(
      SIZED,
      'CannotShrink',
      `larger than the spec asks, and left so: ${names(larger)}`,
    );
  const unbound = disks.filter(({ claim }) => !isBound(claim));
  if (unbound.length > 0)
    return builder.markFalse(SIZED, 'WaitingForBind', `not bound: ${names(unbound)}`);
  const growing = sized('RequestsLess', 'Growing');
  if (growing.length > 0)
    return builder.markFalse(SIZED, 'Growing', `still growing: ${names(growing)}`);
  return builder.markTrue(SIZED, 'AsRequested', 'every claim has its size');
}

export function planAttributes(
  builder: PlanBuilder,
  disks: readonly ClaimedDisk[],
  results: ActionResults,
  now: Date,
): void {
  const states = disks
    .filter(({ volumeAttributesClassName }) => volumeAttributesClassName)
    .map((disk) => ({
      name: disk.claimName,
      reason: attributeStateOf(builder, disk, results, now),
    }));
  const worst = ATTRIBUTE_REASONS.find((reason) => states.some((state) => state.reason === reason));
  const names = states
    .filter(({ reason }) => reason === worst)
    .map(({ name }) => name)
    .join(', ');
  const messages = {
    Unsupported: `the API server does not take a class for ${names}`,
    Infeasible: `the class of ${names} does not exist, or its driver refuses it; set the previous class to cancel`,
    WaitingForBind: `not bound: ${names}`,
    ModifyInProgress: `being modified: ${names}`,
  };
  if (worst === 'Applied') builder.markTrue(ATTRIBUTES, worst, 'every claim has its class');
  else if (worst) builder.markFalse(ATTRIBUTES, worst, messages[worst]);
}

function attributeStateOf(
  builder: PlanBuilder,
  disk: ClaimedDisk,
  results: ActionResults,
  now: Date,
): (typeof ATTRIBUTE_REASONS)[number] {
  const { claim, claimName, volumeAttributesClassName: wanted = '' } = disk;
  if (!isBound(claim)) return 'WaitingForBind';
  if (claim.spec.volumeAttributesClassName === wanted) {
    const { currentVolumeAttributesClassName: current, modifyVolumeStatus: progress } =
      claim.status;
    if (current === wanted) return 'Applied';
    // Kubernetes reports the status `Pending` while the class does not exist.
    return progress && progress.status !== 'InProgress' ? 'Infeasible' : 'ModifyInProgress';
  }
  const id = `set the class ${wanted} on ${claimName}`;
  const refusedAt = results.get(id)?.value as number | undefined;
  const isBackingOff = refusedAt !== undefined && now.getTime() - refusedAt < UNSUPPORTED_RETRY_MS;
  builder.actions.push({
    id,
    run: (client) => (isBackingOff ? refusedAt : setClass(client, claim, wanted)),
  });
  if (refusedAt === undefined) return 'ModifyInProgress';
  builder.requeueAfterMs = UNSUPPORTED_RETRY_MS;
  return 'Unsupported';
}

/**
 * Returns the current time if the API server refuses or drops the field, to delay the next attempt.
 */
async function setClass(
  client: ApiClient,
  claim: Claim,
  volumeAttributesClassName: string,
): Promise<number | undefined> {
  try {
    const { spec } = await client.patch(kinds.PersistentVolumeClaim, claim, {
      spec: { volumeAttributesClassName },
    });
    return spec.volumeAttributesClassName === volumeAttributesClassName ? undefined : Date.now();
  } catch (error) {
    if (hasStatus(error, 422)) return Date.now();
    throw error;
  }
}
