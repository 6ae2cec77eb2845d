import type { Kind } from './kinds.js';
import type { Resource } from './object.js';

/** One reason to refuse a resource. */
export interface Violation {
  /** As the API server writes it: `spec.middleware[0].name`, `spec.extraConfig[cors][key]`. */
  readonly field: string;
  readonly message: string;
}

export interface Admission<R> {
  /** The resource with every default applied; absent when it is refused. */
  readonly resource?: R;
  readonly violations: readonly Violation[];
  readonly warnings: readonly string[];
}

export interface AdmissionRequest {
  /** `reconcile` judges a stored resource, so it skips the rules of creation and of change. */
  readonly operation: 'create' | 'update' | 'reconcile';
  /** The stored resource, on `update`. */
  readonly previous?: unknown;
}

/** A kind that we define and reconcile. */
export interface ServedKind<R extends Resource = Resource> extends Kind {
  /** Applies the defaults and every rule that needs nothing but the resource. */
  admit(object: unknown, request: AdmissionRequest): Admission<R>;
}

/** A kind that a family's controllers look at. */
export interface ReadKind extends Kind {
  /** Narrows the watch, for kinds such as Pod of which a cluster has very many. */
  readonly labelSelector?: string;
}

/** Kinds that are served together. Watches, sweeps and RBAC derive from this. */
export interface Family {
  /** As `--kinds` names it. */
  readonly name: string;
  readonly serves: readonly ServedKind[];
  readonly reads: readonly ReadKind[];
  readonly owns: readonly Kind[];
}
