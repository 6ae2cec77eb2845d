/**
 * A client for Garage's admin API. The controllers call it from their polls and actions, and never
 * from a pass's own reads.
 */
import { sha256 } from '../../../../constructs/config/hash.js';
import { messageOf } from '../../../../crds/errors.js';
import { callContext, DEFAULT_TIMEOUT_MS } from './call-context.js';

type Query = Readonly<Record<string, string>>;

/** A call that Garage refused or did not answer. */
export class AdminError extends Error {
  constructor(
    message: string,
    /** Garage's own name for the refusal, such as `NoSuchBucket`. */
    readonly code?: string,
  ) {
    super(message);
  }
}

/** A call that got no answer, so that Garage may or may not have carried it out. */
export class NoAnswerError extends AdminError {
  constructor(
    message: string,
    readonly timedOut = false,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof AdminError && error.code === code;
}

/** The answer to a call that is passed on to several nodes, by node id. */
interface MultiNodeResponse<T> {
  readonly success: Readonly<Record<string, T>>;
  readonly error: Readonly<Record<string, string>>;
}

/** Calls version 2 of the admin API at one URL. */
export class AdminApi {
  readonly #token: string;

  constructor(
    readonly url: string,
    token: string,
  ) {
    this.#token = token;
  }

  /** Differs for another URL or token, so that a poll can start afresh. It stays in this process. */
  get fingerprint(): string {
    return sha256(`${this.url} ${this.#token}`);
  }

  get<T>(operation: string, query?: Query): Promise<T> {
    return this.#call(operation, query);
  }

  post<T>(operation: string, body: object = {}, query?: Query): Promise<T> {
    return this.#call(operation, query, body);
  }

  /**
   * Checks that Garage answers. It sends no token, because checking one takes Garage tens of
   * milliseconds.
   */
  async ping(): Promise<void> {
    await exchange('The health check', new URL('/health', this.url).href, {});
  }

  /**
   * Resolves to `undefined` only if Garage says that the object does not exist. A 5xx or a proxy's
   * 404 rejects.
   */
  async find<T>(operation: string, query: Query): Promise<T | undefined> {
    try {
      return await this.get<T>(operation, query);
    } catch (error) {
      if (hasCode(error, 'NoSuchBucket') || hasCode(error, 'NoSuchAccessKey')) return undefined;
      throw error;
    }
  }

  /** Calls an operation on one node, which is `self` or the id of any other node. */
  async on<T>(node: string, operation: string, body?: object): Promise<T> {
    const { success, error } = await this.#call<MultiNodeResponse<T>>(operation, { node }, body);
    const [answer] = Object.values(success);
    if (answer !== undefined) return answer;
    throw new AdminError(
      `${operation} failed on ${node.slice(0, 16)}: ${Object.values(error).join('; ')}`,
    );
  }

  async #call<T>(operation: string, query: Query = {}, body?: object): Promise<T> {
    const url = `${this.url.replace(/\/$/, '')}/v2/${operation}?${new URLSearchParams(query).toString()}`;
    const { status, text } = await exchange(operation, url, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const content = parse(text);
    if (status < 300 && content !== undefined) return content as T;
    const { code, message = "the answer is not Garage's" } = (content ?? {}) as Partial<Query>;
    throw new AdminError(`${operation} answered ${status}: ${message}`, code);
  }
}

/**
 * Sends one request with a deadline. It follows no redirect, which could send secrets to another
 * host.
 */
export async function exchange(
  operation: string,
  url: string,
  init: RequestInit,
): Promise<{ status: number; text: string }> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, requireLease } = callContext.getStore() ?? {};
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    requireLease?.();
    const response = await fetch(url, { ...init, signal, redirect: 'manual' });
    return { status: response.status, text: await response.text() };
  } catch (error) {
    const cause = signal.aborted
      ? `it took over ${timeoutMs / 1000}s, the limit that --garage-admin-timeout sets`
      : messageOf((error as Error).cause ?? error);
    throw new NoAnswerError(
      `${operation} got no answer from ${URL.parse(url)?.host ?? 'an invalid URL'}: ${cause}`,
      signal.aborted,
    );
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text || 'null');
  } catch {
    return undefined;
  }
}
