import { judgeSite } from '../../constructs/site/index.js';
import { kinds } from '../../crds/kinds.js';
import type { KubeObject } from '../../crds/object.js';
import {
  PATH_ANNOTATION,
  pathOf,
  siteKind,
  type SiteResource,
  type SiteSettings,
} from '../../crds/site/index.js';
import { controllerOf } from '../../stacks/ownership.js';
import type { View } from '../controller.js';
import { byRecency, isControlledBy } from '../workloads/state.js';

/** Another Site that comes first for something that must be unique. */
export interface Rival {
  readonly over: 'id' | 'path';
  readonly value: string;
  /** `namespace/name` */
  readonly site: string;
}

interface Unique {
  readonly over: Rival['over'];
  readonly askedBy: (site: SiteResource) => string | undefined;
  readonly heldBy: (statefulSet: KubeObject) => string | undefined;
}

/** Across namespaces: all sites share a host, and an id decides a site's cookie secret. */
const UNIQUE: readonly Unique[] = [
  { over: 'id', askedBy: ({ spec }) => spec?.id, heldBy: ({ metadata }) => metadata.name },
  {
    over: 'path',
    askedBy: ({ spec }) => pathOf(spec ?? {})?.decoded,
    heldBy: ({ metadata }) => metadata.annotations?.[PATH_ANNOTATION],
  },
];

/**
 * Whoever runs under an id or a path keeps it, so that no edit of an older Site can take it away.
 * Among those that both or neither do, the oldest wins that could be served.
 */
export function rivalOf(
  site: SiteResource,
  view: Pick<View, 'list'>,
  settings: SiteSettings,
): Rival | undefined {
  for (const { over, askedBy, heldBy } of UNIQUE) {
    const value = askedBy(site);
    if (!value) continue;
    const held = view.list(
      kinds.StatefulSet,
      (set) => heldBy(set) === value && controllerOf(set.metadata)?.kind === siteKind.kind,
      'everywhere',
    );
    const holds = (each: SiteResource) => held.some((set) => isControlledBy(set, each));
    const others = view.list<SiteResource>(
      siteKind,
      (other) =>
        other.metadata.uid !== site.metadata.uid && (holds(other) || askedBy(other) === value),
      'everywhere',
    );
    const comesFirst = (other: SiteResource): boolean => {
      if (holds(other) !== holds(site)) return holds(other);
      return isOlder(other, site) && (holds(other) || couldBeServed(other, view, settings));
    };
    const first = others.find(comesFirst);
    if (first) return { over, value, site: addressOf(first) };
  }
  return undefined;
}

function couldBeServed(site: SiteResource, view: Pick<View, 'list'>, settings: SiteSettings) {
  const { resource } = siteKind.admit(site, { operation: 'reconcile' });
  return (
    resource !== undefined &&
    !site.metadata.deletionTimestamp &&
    judgeSite(resource, settings).site !== undefined &&
    !rivalOf(site, view, settings)
  );
}

/** The namespace breaks the ties that times and names leave. */
function isOlder(a: SiteResource, b: SiteResource): boolean {
  const named = (site: SiteResource) => ({
    ...site,
    metadata: { ...site.metadata, name: addressOf(site) },
  });
  return byRecency(named(a), named(b)) > 0;
}

function addressOf({ metadata }: SiteResource): string {
  return `${metadata.namespace ?? ''}/${metadata.name}`;
}
