/**
 * Garage takes Consul's token only from `garage.toml` itself. A node that needs one starts from a copy
 * of its config in a Secret. Its ConfigMap stays, without the token, for the operator and for `diff`.
 */
import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { DELETED_BY_OPERATOR } from '../child.js';
import { digest } from '../config/hash.js';
import { opaque } from '../config/objects.js';
import { CONFIG_FILE, garageToml } from './config.js';
import { metadataOf, type NodeProps } from './names.js';

export interface SecretConfigProps extends NodeProps {
  /** The name of a `GarageCredentials`. */
  readonly credentialsSecretName: string;
  /** The token in those credentials. @default no Secret is made for the config */
  readonly consulToken?: string;
}

/** The name of the credentials changes with the token, and so stands for it here. */
export function secretConfigNameOf(props: SecretConfigProps): string {
  const { cluster, node, credentialsSecretName } = props;
  const version = digest([garageToml(cluster, node), credentialsSecretName]).slice(0, 12);
  return `${node.metadata.name}-config-${version}`;
}

export class GarageSecretConfig extends k8s.KubeSecret {
  constructor(scope: Construct, id: string, props: SecretConfigProps) {
    const { cluster, node, consulToken } = props;
    super(scope, id, {
      metadata: {
        ...metadataOf(cluster),
        name: secretConfigNameOf(props),
        annotations: DELETED_BY_OPERATOR,
      },
      immutable: true,
      ...opaque({ [CONFIG_FILE]: garageToml(cluster, node, consulToken) }),
    });
  }
}
