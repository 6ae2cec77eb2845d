import type { Logger } from 'pino';
import type { FilteredKind, ReadKind } from '../../crds/family.js';
import { type Kind, kinds } from '../../crds/kinds.js';
import { idOf, type KubeObject } from '../../crds/object.js';
import type { ObjectKey } from '../../crds/paths.js';
import type { ApiClient } from './client.js';
import { Informer } from './informer.js';

export interface ClusterListener {
  objectChanged(cluster: Cluster, before?: KubeObject, after?: KubeObject): void;
  /** Is called when a kind is installed or removed, and when a watch fails or recovers. */
  stateChanged(clusterName: string | undefined): void;
}

export interface ClusterOptions {
  /** The operator's own cluster has no name. */
  readonly name?: string;
  readonly client: ApiClient;
  readonly kinds: readonly ReadKind[];
  /** @default every namespace */
  readonly namespaces?: readonly string[];
  readonly listener: ClusterListener;
  readonly log: Logger;
}

/** A target cluster cannot be used. If it is `registered`, its children must not be abandoned. */
export class ClusterUnavailableError extends Error {
  constructor(
    name: string,
    cause: string,
    readonly registered: boolean,
  ) {
    super(`target cluster ${name} is unavailable: ${cause}`);
  }
}

/** A cache of the operator's own cluster cannot be filled or kept current, so it must not be read. */
export class CacheUnavailableError extends Error {
  constructor(kind: string, cause: string) {
    super(`the operator cannot watch ${kind} objects: ${cause}`);
  }
}

/** A read of the operator's own cluster has asked for a namespace that it has no caches for. */
export class NamespaceNotWatchedError extends Error {
  constructor(
    readonly namespace: string,
    message: string,
  ) {
    super(message);
  }
}

/** These are many, large and often secret, so only those that a resource names are fetched. */
const METADATA_ONLY: readonly string[] = [kinds.Secret.kind, kinds.ConfigMap.kind];

/** The client of one cluster, with an informer for each kind that the controllers read there. */
export class Cluster {
  readonly name: string | undefined;
  readonly client: ApiClient;
  readonly #options: ClusterOptions;
  /** The keys are the kind and then the namespace, where an empty one stands for all. */
  readonly #informers = new Map<string, Map<string, Informer>>();
  readonly #contents = new Map<string, KubeObject>();

  constructor(options: ClusterOptions) {
    this.#options = options;
    this.name = options.name;
    this.client = options.client;
    for (const kind of options.kinds) {
      const namespaces = (kind.namespaced ? options.namespaces : undefined) ?? [''];
      const informers = namespaces.map((each) => [each, this.#watch(kind, each)] as const);
      this.#informers.set(kindKey(kind), new Map(informers));
    }
  }

  async started(): Promise<void> {
    await Promise.all(this.#allInformers().map(({ started }) => started));
  }

  /** Starts watching one more namespace, and resolves once its caches have been filled. */
  async addNamespace(namespace: string): Promise<void> {
    for (const kind of this.#options.kinds) {
      const informers = this.#informers.get(kindKey(kind));
      if (informers && !informers.has('') && !informers.has(namespace))
        informers.set(namespace, this.#watch(kind, namespace));
    }
    await this.started();
  }

  /** Whether the kind is installed. Like every read, this throws if its cache is out of use. */
  serves(kind: Kind, namespace?: string): boolean {
    const informers = this.#informersOf(kind, namespace);
    return informers.every((informer) => this.#usable(informer).state !== 'unserved');
  }

  failingWatches(): string[] {
    const failing = this.#allInformers().filter((informer) => !this.#isUsable(informer));
    return failing.map((informer) => this.#errorOf(informer).message);
  }

  async get(kind: FilteredKind, { name, namespace }: ObjectKey): Promise<KubeObject | undefined> {
    const key = { name, namespace: kind.namespaced ? namespace : undefined };
    const [informer] = this.#informersOf(kind, namespace);
    const cached = informer && this.#usable(informer).store.get(key);
    return cached && kind.predicate?.(cached) !== false ? this.#withData(kind, cached) : undefined;
  }

  /** Secrets and ConfigMaps are listed without their data. */
  list(kind: FilteredKind, namespace?: string): KubeObject[] {
    const informers = this.#informersOf(kind, namespace);
    const all = informers.flatMap((informer) => this.#usable(informer).store.list(namespace));
    return all.filter((object) => kind.predicate?.(object) !== false);
  }

  /** The objects that name this owner in any way, and so may be its children. */
  async markedBy(ownerKey: string, kind: Kind, namespace: string): Promise<KubeObject[]> {
    const informers = this.#informersOf(kind, namespace);
    const marked = informers.flatMap((informer) => this.#usable(informer).store.ownedBy(ownerKey));
    const nearby = marked.filter(({ metadata }) => metadata.namespace === namespace);
    const whole = await Promise.all(nearby.map((object) => this.#withData(kind, object)));
    return whole.filter((object) => object !== undefined);
  }

  /** Puts the answer to one of our own writes into the cache, ahead of its watch event. */
  assume(object: KubeObject): void {
    for (const informer of this.#informersOf(object, object.metadata.namespace)) {
      informer.assume(object);
    }
  }

  stop(): void {
    for (const informer of this.#allInformers()) informer.stop();
    this.client.stopWriting();
    this.client.close();
  }

  #watch(kind: ReadKind, namespace: string): Informer {
    const { client, listener, log, name } = this.#options;
    const { labelSelector } = kind;
    return new Informer({
      client,
      kind,
      listOptions: { namespace, labelSelector, metadataOnly: METADATA_ONLY.includes(kind.kind) },
      onChange: (before, after) => {
        if (before) this.#contents.delete(idOf(before));
        listener.objectChanged(this, before, after);
      },
      onState: ({ state, problem }) => {
        const level = state === 'failing' || state === 'forbidden' ? 'warn' : 'debug';
        log[level]({ cluster: name, kind: kind.kind, state, problem }, 'watch changed state');
        listener.stateChanged(name);
      },
    });
  }

  #allInformers(): Informer[] {
    return [...this.#informers.values()].flatMap((informers) => [...informers.values()]);
  }

  #informersOf(kind: Pick<Kind, 'apiVersion' | 'kind'>, namespace?: string): Informer[] {
    const informers = this.#informers.get(kindKey(kind));
    if (!informers) throw new Error(`no family that is served reads ${kind.kind}`);
    if (namespace === undefined) return [...informers.values()];
    const informer = informers.get('') ?? informers.get(namespace);
    if (informer) return [informer];
    const watched = [...informers.keys()].join(', ');
    const cause = `namespace ${namespace} is not among those watched (${watched})`;
    throw this.name ? this.#unavailable(cause) : new NamespaceNotWatchedError(namespace, cause);
  }

  /**
   * While the operator's own API server is away, its last view of the cluster is as good as any,
   * and no condition could be written. The outage of a target cluster is reported at once.
   */
  #isUsable({ state, synced, stale }: Informer): boolean {
    if (state === 'watching' || state === 'unserved') return true;
    return this.name === undefined && synced && !stale;
  }

  #usable(informer: Informer): Informer {
    if (this.#isUsable(informer)) return informer;
    throw this.#errorOf(informer);
  }

  #errorOf({ kind, problem }: Informer): Error {
    return this.name ? this.#unavailable(problem) : new CacheUnavailableError(kind.kind, problem);
  }

  #unavailable(cause: string): Error {
    return this.name ? new ClusterUnavailableError(this.name, cause, true) : new Error(cause);
  }

  async #withData(kind: Kind, cached: KubeObject): Promise<KubeObject | undefined> {
    if (!METADATA_ONLY.includes(kind.kind)) return cached;
    const known = this.#contents.get(idOf(cached));
    if (known?.metadata.resourceVersion === cached.metadata.resourceVersion) return known;
    const fetched = await this.client.get(kind, cached.metadata);
    if (fetched) this.#contents.set(idOf(cached), fetched);
    return fetched;
  }
}

export function kindKey({ apiVersion, kind }: Pick<Kind, 'apiVersion' | 'kind'>): string {
  return `${apiVersion}/${kind}`;
}
