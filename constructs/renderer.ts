/**
 * The interface through which `synth` and `validate` render a kind's children without a cluster.
 * Each family implements it, and `families.ts` lists the implementations.
 */
import type { Construct } from 'constructs';
import type { Kind } from '../crds/kinds.js';
import type { KubeObject, Resource } from '../crds/object.js';
import type { FamilySettings } from '../crds/settings.js';
import type { InputError, Sources } from './config/index.js';

/**
 * What a resource's children depend on, besides the resource. All resources of a namespace get the
 * same object, so a renderer may index its lists once.
 */
export interface RenderContext {
  /** The admitted resources of our kinds in its namespace. */
  readonly resources: readonly Resource[];
  readonly sources: Sources;
  /** Returns the context of another namespace, for a resource that refers to one. */
  readonly inNamespace?: (namespace: string) => RenderContext;
  /** Other operators' objects, of every namespace. */
  readonly others?: readonly KubeObject[];
  readonly operatorNamespace?: string;
  readonly operatorImage?: string;
  readonly settings?: FamilySettings;
  /** The key for the hashes of credentials in names and annotations. */
  readonly hashKey?: string;
  /** A random secret from the caller, for a resource that needs a key which no setting gives. */
  readonly randomKey: string;
}

/** Turns a resource of one kind into the children that it has once it is fully reconciled. */
export interface Renderer<R extends Resource = Resource> {
  readonly kind: Kind;
  /** Returns an error for each input that would make `render` throw, or the children fail. */
  problems(resource: R, context: RenderContext): InputError[];
  /** Returns the reasons for which the operator would wait instead of writing these children. */
  warnings?(resource: R, context: RenderContext): string[];
  /** Returns what is doubtful about the Secrets and ConfigMaps, but does not prevent rendering. */
  inputWarnings?(resource: R, context: RenderContext): InputError[];
  /** Renders the Secrets that other resources read, with placeholders for random values. */
  renderSharedSecrets?(scope: Construct, resource: R, context: RenderContext): void;
  render(scope: Construct, resource: R, context: RenderContext): void;
}
