/**
 * Decides which objects are a resource's children, and marks them as such. Every write and deletion
 * asks `isOurs` first, so an object that it rejects is never changed.
 */
import { DELETED_BY_OPERATOR, NEVER_PRUNED, OUTLIVES_OWNER } from '../../constructs/child.js';
import { digest } from '../../constructs/config/hash.js';
import { kinds } from '../../crds/kinds.js';
import {
  controllerOf,
  type KubeObject,
  type ObjectMeta,
  type OwnerReference,
} from '../../crds/object.js';
import {
  type Identity,
  ownerKey,
  REMOTE_OWNER_LABELS,
  remoteOwnerKey,
  STAMP,
} from '../kube/owner-key.js';
import { withSpecTransferred } from './field-managers.js';

/** With the value `true`, this lets a resource take objects that it did not make. */
export const ADOPT_ANNOTATION = 'glance-operator/adopt';

/** The resource that a stack belongs to. */
export interface Owner extends Identity {
  readonly apiVersion: string;
  readonly uid: string;
  readonly fieldManager: string;
  readonly previousFieldManager?: string;
  /** Whether the children live on another cluster than the owner. */
  readonly remote: boolean;
  /** Whether it may take someone else's object that has a child's name and no controller. */
  readonly adopts: boolean;
  readonly childNamespace?: ChildNamespace;
}

/** Describes children that may live in another namespace, and so cannot have an owner reference. */
export interface ChildNamespace {
  readonly namespace: string;
  /** Recognizes a child by the labels of its manifest, since another operator may have made it. */
  includes(object: KubeObject): boolean;
}

type Marks = Pick<ObjectMeta, 'labels' | 'annotations' | 'ownerReferences'>;

export function childNamespaceOf(owner: Owner): string {
  return (owner.childNamespace ?? owner).namespace;
}

export function isOurs(object: KubeObject, owner: Owner): boolean {
  const { metadata } = object;
  // A copy in another namespace, such as a restored backup, has all the marks of its original.
  if (metadata.namespace !== childNamespaceOf(owner)) return false;
  if (hasOwnerReference(object, owner)) return true;
  if (hasOtherController(metadata, owner)) return false;
  if (owner.remote && remoteOwnerKey(metadata) === ownerKey(owner)) return true;
  if (owner.childNamespace?.includes(object)) return true;
  const stamp = metadata.labels?.[STAMP];
  return stamp !== undefined && stamp === digest(ownerKey(owner));
}

export function mayAdopt(object: KubeObject, owner: Owner): boolean {
  const { metadata } = object;
  const consents =
    !needsConsentToAdopt(object) || metadata.annotations?.[ADOPT_ANNOTATION] === 'true';
  return owner.adopts && consents && !hasOtherController(metadata, owner);
}

/**
 * Whoever may write one of our resources need not have any right to Secrets, or to the content of
 * claims. So one of those is adopted only if someone who may write it has annotated it too.
 */
export function needsConsentToAdopt({ kind }: KubeObject): boolean {
  return kind === kinds.Secret.kind || kind === kinds.PersistentVolumeClaim.kind;
}

export function outlivesOwner({ metadata }: KubeObject): boolean {
  return includes(metadata.annotations, OUTLIVES_OWNER);
}

export function wantsOwnerReference(object: KubeObject, owner: Owner): boolean {
  const exempt =
    outlivesOwner(object) || includes(object.metadata.annotations, DELETED_BY_OPERATOR);
  return !owner.remote && !owner.childNamespace && !exempt;
}

export function hasOwnerReference({ metadata }: KubeObject, owner: Owner): boolean {
  return controllerOf(metadata)?.uid === owner.uid;
}

/** Whether someone removed the child's owner reference, as `--cascade=orphan` does. */
export function lacksOwnerReference(object: KubeObject, owner: Owner): boolean {
  return wantsOwnerReference(object, owner) && !hasOwnerReference(object, owner);
}

/** The metadata that marks an object as this owner's child. */
export function marksOf(object: KubeObject, owner: Owner): Marks {
  const { apiVersion, kind, namespace, name, uid, remote } = owner;
  const remoteLabels = {
    [REMOTE_OWNER_LABELS.kind]: kind,
    [REMOTE_OWNER_LABELS.namespace]: namespace,
    [REMOTE_OWNER_LABELS.name]: name,
  };
  const reference = { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
  const labels = { ...(remote && remoteLabels), [STAMP]: digest(ownerKey(owner)) };
  const annotations = { [STAMP]: ownerKey(owner) };
  return wantsOwnerReference(object, owner)
    ? { labels, annotations, ownerReferences: [reference] }
    : { labels, annotations: { ...annotations, ...NEVER_PRUNED } };
}

export function isFullyMarked(object: KubeObject, owner: Owner): boolean {
  const { labels, annotations } = marksOf(object, owner);
  return (
    includes(object.metadata.labels, labels) &&
    includes(object.metadata.annotations, annotations) &&
    hasOwnerReference(object, owner) === wantsOwnerReference(object, owner)
  );
}

/** The merge patch of metadata that makes an object ours. */
export function adoptionPatch(object: KubeObject, owner: Owner): object {
  const { ownerReferences = [], ...marks } = marksOf(object, owner);
  return {
    ...marks,
    ownerReferences: [...referencesToOthers(object, owner), ...ownerReferences],
    managedFields: withSpecTransferred(object, owner.previousFieldManager, owner.fieldManager),
  };
}

/** The merge patch of metadata that saves a child from the garbage collector and keeps its stamp. */
export function orphanPatch(object: KubeObject, owner: Owner): object {
  return { ownerReferences: referencesToOthers(object, owner) };
}

/** The merge patch of metadata after which an object is no longer ours. */
export function releasePatch(object: KubeObject, owner: Owner): object {
  const labels = Object.keys(marksOf(object, owner).labels ?? {});
  return {
    ...orphanPatch(object, owner),
    labels: Object.fromEntries(labels.map((label) => [label, null])),
    annotations: { [STAMP]: null },
  };
}

/** A reference with the owner's kind and name but another UID is to a deleted resource of that name. */
function namesOwner(reference: OwnerReference, owner: Owner): boolean {
  return !owner.remote && reference.kind === owner.kind && reference.name === owner.name;
}

function hasOtherController(metadata: Marks, owner: Owner): boolean {
  const controller = controllerOf(metadata);
  return controller !== undefined && !namesOwner(controller, owner);
}

function referencesToOthers({ metadata }: KubeObject, owner: Owner): OwnerReference[] {
  return (metadata.ownerReferences ?? []).filter((reference) => !namesOwner(reference, owner));
}

function includes(actual: Marks['labels'], wanted: Marks['labels'] = {}): boolean {
  return Object.entries(wanted).every(([key, value]) => actual?.[key] === value);
}
