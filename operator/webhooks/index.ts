export type { Lookup } from '../../crds/family.js';
export {
  startWebhookServer,
  type TlsPair,
  type WebhookServer,
  type WebhookServerOptions,
} from './server.js';
