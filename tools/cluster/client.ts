import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeObject } from '../../crds/object.js';
import { readKubeconfig, type Credentials } from './kubeconfig.js';

/** An entry of `kinds`, or any object of the kind. */
export type KindOf = Pick<KubeObject, 'apiVersion' | 'kind'>;

type Query = Readonly<Record<string, string>>;

export interface RequestOptions {
  readonly body?: unknown;
  readonly query?: Query;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
}

interface Discovery {
  readonly resources: readonly { name: string; kind: string; namespaced: boolean }[];
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** For `.catch()`: turns these statuses into `undefined`. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

/**
 * A client for the local cluster and for tests. It loads in milliseconds, where the official one
 * takes a second in every test file, and it passes objects through untouched.
 */
export class Client {
  readonly #credentials: Credentials;
  #agent: Agent;
  #discovered = new Map<string, Discovery['resources'][number]>();

  /**
   * @param credentials Or the path of a local cluster's kubeconfig.
   * @param namespace Without one, lists span the cluster and objects must name their own.
   */
  constructor(
    credentials: Credentials | string,
    readonly namespace?: string,
  ) {
    this.#credentials = typeof credentials === 'string' ? readKubeconfig(credentials) : credentials;
    this.#agent = new Agent({ ca: this.#credentials.ca, keepAlive: true, timeout: 5000 });
  }

  in(namespace: string | undefined): Client {
    const scoped = new Client(this.#credentials, namespace);
    scoped.#agent = this.#agent;
    scoped.#discovered = this.#discovered;
    return scoped;
  }

  /** Server-side apply, taking over any field in conflict. */
  async apply<T extends KubeObject>(object: T, query: Query = {}): Promise<T> {
    const { name, namespace } = object.metadata;
    return this.request('PATCH', await this.pathOf(object, name, namespace), {
      body: object,
      query: { fieldManager: 'local-client', force: 'true', ...query },
      headers: { 'content-type': 'application/apply-patch+yaml' },
    });
  }

  async create<T extends KubeObject>(body: T, query: Query = {}): Promise<T> {
    const path = await this.pathOf(body, undefined, body.metadata.namespace);
    return this.request('POST', path, { body, query });
  }

  async get<T = KubeObject>(kind: KindOf, name: string): Promise<T> {
    return this.request('GET', await this.pathOf(kind, name));
  }

  /** Like `get`, but an absent object is `undefined`. */
  find<T = KubeObject>(kind: KindOf, name: string): Promise<T | undefined> {
    return this.get<T>(kind, name).catch(ignoring(404));
  }

  async list<T = KubeObject>(of: KindOf, labelSelector = ''): Promise<T[]> {
    const query = { labelSelector };
    const { items } = await this.request<{ items: T[] }>('GET', await this.pathOf(of), { query });
    return items.map((item) => ({ apiVersion: of.apiVersion, kind: of.kind, ...item }));
  }

  /** A merge patch, or a JSON patch if it is an array. `name` may end in `/status`. */
  async patch<T = KubeObject>(kind: KindOf, name: string, body: object, query?: Query): Promise<T> {
    const headers = {
      'content-type': `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json`,
    };
    return this.request('PATCH', await this.pathOf(kind, name), { body, query, headers });
  }

  /** Deletes in the background, as kubectl does, and does not wait. */
  async delete(kind: KindOf, name: string, options: object = {}): Promise<void> {
    const body = { propagationPolicy: 'Background', ...options };
    await this.request('DELETE', await this.pathOf(kind, name), { body });
  }

  async pathOf(of: KindOf, name?: string, namespace = this.namespace): Promise<string> {
    const root = `${of.apiVersion.includes('/') ? '/apis' : '/api'}/${of.apiVersion}`;
    const key = `${root} ${of.kind}`;
    const resource =
      this.#discovered.get(key) ??
      (await this.request<Discovery>('GET', root)).resources.find(
        ({ kind, name }) => kind === of.kind && !name.includes('/'),
      );
    if (!resource) throw new ApiError(404, `The cluster does not serve ${of.kind} at ${root}.`);
    this.#discovered.set(key, resource);
    const scope = resource.namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `${root}${scope}/${resource.name}${name ? `/${name}` : ''}`;
  }

  /** Returns the answer, parsed if it is JSON. */
  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    return (await contentOf(await this.open(method, path, options))) as T;
  }

  /** Returns the answer as a stream. */
  async open(method: string, path: string, options: RequestOptions): Promise<IncomingMessage> {
    const { body, query = {}, signal } = options;
    const url = new URL(path, this.#credentials.server);
    for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.#credentials.token}`,
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(payload),
      'user-agent': 'local-client',
      ...options.headers,
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers, signal, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(payload);
    });
    const status = response.statusCode ?? 0;
    if (status < 400) return response;
    const content = (await contentOf(response)) as string | { message?: string };
    const cause = typeof content === 'string' ? content : content.message;
    throw new ApiError(status, `${method} ${path}: ${status} ${cause ?? ''}`);
  }
}

async function contentOf(response: IncomingMessage): Promise<unknown> {
  const content = await text(response);
  return response.headers['content-type']?.includes('json') ? JSON.parse(content) : content;
}
