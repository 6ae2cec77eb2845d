import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Family } from '../../crds/family.js';
import type { ApiClient } from '../../stacks/api/client.js';
import { startWebhookServer, type TlsPair, type WebhookServer } from '../webhooks/server.js';
import type { RunFlags } from './run-flags.js';

/** Every replica answers the webhooks, so `client` must not depend on the lease. */
export async function serveAdmission(
  { enableWebhooks, webhookBindAddress, webhookCertDir }: RunFlags,
  families: readonly Family[],
  client: ApiClient,
  log: Logger,
): Promise<WebhookServer | undefined> {
  if (!enableWebhooks || !webhookBindAddress) return undefined;
  return startWebhookServer({
    ...webhookBindAddress,
    families,
    certificate: certificateIn(webhookCertDir),
    lookup: {
      get: (kind, namespace, name) => client.get(kind, { namespace, name }),
      list: async (kind, namespace) => (await client.list(kind, { namespace })).items,
    },
    log,
  });
}

function certificateIn(folder: string | undefined): () => TlsPair {
  if (!folder || !['tls.crt', 'tls.key'].every((file) => existsSync(join(folder, file)))) {
    throw new Error(
      'the webhooks need tls.crt and tls.key in --webhook-cert-dir; or pass --enable-webhooks=false',
    );
  }
  const read = (file: string) => readFileSync(join(folder, file), 'utf8');
  return () => ({ cert: read('tls.crt'), key: read('tls.key') });
}
