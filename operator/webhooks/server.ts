import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import type { Family, Lookup } from '../../crds/family.js';
import { webhookPath } from '../../crds/webhook-configurations.js';
import {
  admissionReview,
  mutate,
  validate,
  type ReviewRequest,
  type ReviewResponse,
} from './review.js';

/** Both in PEM. */
export interface TlsPair {
  readonly cert: string;
  readonly key: string;
}

export interface WebhookServerOptions {
  readonly families: readonly Family[];
  /** @default every address */
  readonly host?: string;
  /** 0 takes a free one. */
  readonly port: number;
  /** Asked at each new connection, so a renewed pair needs no restart. It must be cheap. */
  readonly certificate: () => TlsPair;
  /** Should read live: a cache could let two defaults through. */
  readonly lookup: Lookup;
  readonly log: Pick<Logger, 'error' | 'warn'>;
}

export interface WebhookServer {
  readonly port: number;
  /** Answers the requests in flight, then stops. */
  close(): Promise<void>;
}

type Reviewer = (request: ReviewRequest) => ReviewResponse | Promise<ReviewResponse>;

/** A review holds the old and the new object, and the API server takes 3 MiB for each. */
const MAX_BODY_BYTES = 8 * 1024 * 1024;

export async function startWebhookServer(options: WebhookServerOptions): Promise<WebhookServer> {
  const { families, host, port, certificate, lookup, log } = options;
  const reviewers = new Map<string, Reviewer>();
  for (const kind of families.flatMap(({ serves }) => serves)) {
    reviewers.set(webhookPath('mutate', kind), (request) => mutate(kind, request));
    reviewers.set(webhookPath('validate', kind), (request) => validate(kind, request, lookup));
  }

  let pair = certificate();
  // Longer than the API server keeps an idle connection, so that it never reuses one we are closing.
  const server = createServer({ ...pair, keepAliveTimeout: 120_000 }, (request, response) => {
    void answer(request, reviewers)
      .catch((error: unknown): Answer => {
        log.error({ err: error, path: request.url }, 'An admission review failed');
        return [500, { message: "The review failed; the operator's log has the cause." }];
      })
      .then(([code, body]) => {
        response.shouldKeepAlive &&= server.listening;
        response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
      });
  });

  server.prependListener('connection', () => {
    try {
      const next = certificate();
      if (next.cert === pair.cert && next.key === pair.key) return;
      pair = next;
      server.setSecureContext(next);
    } catch (error) {
      log.warn({ err: error }, 'The new webhook certificate is unusable; keeping the old one');
    }
  });

  await once(server.listen(port, host), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      await once(server.close(), 'close');
    },
  };
}

type Answer = [code: number, body: object];

async function answer(request: IncomingMessage, reviewers: Map<string, Reviewer>): Promise<Answer> {
  const review = reviewers.get(request.url?.split('?')[0] ?? '');
  if (!review) return [404, { message: 'There is no webhook at this path.' }];
  if (request.method !== 'POST') return [405, { message: 'POST an AdmissionReview.' }];

  const body = await readBody(request);
  if (body === undefined) return [413, { message: `The limit is ${MAX_BODY_BYTES} bytes.` }];
  const asked = admissionReview.safeParse(parseJson(body)).data?.request;
  if (!asked) return [400, { message: 'The body is not an AdmissionReview with a request.' }];

  const response = { uid: asked.uid, ...(await review(asked)) };
  return [200, { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }];
}

/** Reads past the limit without keeping anything, so that the client gets to see the answer. */
async function readBody(request: AsyncIterable<Buffer>): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return size > MAX_BODY_BYTES ? undefined : Buffer.concat(chunks).toString();
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
