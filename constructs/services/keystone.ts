import type { Construct } from 'constructs';
import {
  keystoneKind,
  type KeystoneSpec,
  type KeystoneSpecInput,
} from '../../crds/services/index.js';
import { ServiceConfig, type ServiceConfigProps } from './service-config.js';
import type { Service } from './service.js';

export const keystone: Service<KeystoneSpec> = {
  name: 'keystone',
  kind: keystoneKind,
  parts({ fernet }, { directory }) {
    const key_repository = `${directory}fernet-keys`;
    return [
      {
        defaults: {
          token: { provider: 'fernet' },
          fernet_tokens: { key_repository, max_active_keys: 3 },
          // Keystone does not start without keys for its receipts either.
          fernet_receipts: { key_repository },
          oslo_middleware: { enable_proxy_headers_parsing: true },
        },
        settings: { fernet_tokens: { max_active_keys: fernet?.maxActiveKeys } },
      },
    ];
  },
};

export type KeystoneConfigProps = ServiceConfigProps<KeystoneSpecInput>;

/** `keystone.conf`, with its logging, policy and credentials. */
export class KeystoneConfig extends ServiceConfig<KeystoneSpec> {
  constructor(scope: Construct, id: string, props: KeystoneConfigProps) {
    super(scope, id, keystone, props);
  }
}
