import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import { CONVERSION_PATH } from '../../crds/conversion.js';
import type { Family, Lookup, ServedKind } from '../../crds/family.js';
import { webhookPath } from '../../crds/webhook-configurations.js';
import { conversionReview, reviewConversion } from './conversion.js';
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

type Answer = [code: number, body: object];
type Reviewer = (body: unknown) => Answer | Promise<Answer>;

/** A review holds the old and the new object, and the API server takes 3 MiB for each. */
const MAX_BODY_BYTES = 8 * 1024 * 1024;

export async function startWebhookServer(options: WebhookServerOptions): Promise<WebhookServer> {
  const { families, host, port, certificate, lookup, log } = options;
  const served = families.flatMap(({ serves }) => serves);
  const reviewers = new Map([[CONVERSION_PATH, converting(served)]]);
  for (const kind of served) {
    reviewers.set(
      webhookPath('mutate', kind),
      admitting((request) => mutate(kind, request)),
    );
    reviewers.set(
      webhookPath('validate', kind),
      admitting((request) => validate(kind, request, lookup)),
    );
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

async function answer(request: IncomingMessage, reviewers: Map<string, Reviewer>): Promise<Answer> {
  const review = reviewers.get(request.url?.split('?')[0] ?? '');
  if (!review) return [404, { message: 'There is no webhook at this path.' }];
  if (request.method !== 'POST') return [405, { message: 'POST an AdmissionReview.' }];

  const body = await readBody(request);
  if (body === undefined) return [413, { message: `The limit is ${MAX_BODY_BYTES} bytes.` }];
  return review(parseJson(body));
}

function admitting(
  review: (request: ReviewRequest) => ReviewResponse | Promise<ReviewResponse>,
): Reviewer {
  return async (body) => {
    const asked = admissionReview.safeParse(body).data?.request;
    if (!asked) return [400, { message: 'The body is not an AdmissionReview with a request.' }];
    const response = { uid: asked.uid, ...(await review(asked)) };
    return [200, { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }];
  };
}

function converting(served: readonly ServedKind[]): Reviewer {
  return (body) => {
    const asked = conversionReview.safeParse(body).data?.request;
    if (!asked) return [400, { message: 'The body is not a ConversionReview with a request.' }];
    return [200, reviewConversion(served, asked)];
  };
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
