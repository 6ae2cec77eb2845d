/**
 * Makes Pulumi update a component's Secrets in place. When a Secret's data changes, the Kubernetes
 * provider deletes it and creates it again, and no pod can start in between. Only the provider's
 * option `enableSecretMutable` prevents that, and the provider is the user's. So the Secrets are
 * written through a copy of it that has that option, and is otherwise the same.
 */
import { AsyncResource } from 'node:async_hooks';
import * as pulumi from '@pulumi/pulumi';
import { MockMonitor } from '@pulumi/pulumi/runtime/mocks.js';

const PACKAGE = 'kubernetes';
const SECRET_TYPE = 'kubernetes:core/v1:Secret';

/** A provider's settings as the engine holds them, with each value as text. */
type ProviderConfig = Readonly<Record<string, string | undefined>>;

/** The SDK's own class would drop settings that it does not know, and add others from the environment. */
class ProviderCopy extends pulumi.ProviderResource {
  constructor(name: string, config: ProviderConfig, options: pulumi.ResourceOptions) {
    const kubeconfig = config.kubeconfig && pulumi.secret(config.kubeconfig);
    super(PACKAGE, name, { ...config, kubeconfig, enableSecretMutable: 'true' }, options);
  }
}

/** Returns the transforms for a group of manifests. The copy becomes a child of `parent`. */
export function updateSecretsInPlace(
  name: string,
  parent: pulumi.Resource,
): pulumi.ResourceTransform[] {
  // Pulumi's mocks for unit tests refuse a resource that has transforms.
  if (pulumi.runtime.getMonitor() instanceof MockMonitor) return [];

  let copy: Promise<pulumi.ProviderResource> | undefined;
  // Under the automation API, the SDK finds its engine through the asynchronous context, and a
  // transform is called outside of that.
  const copyOf = AsyncResource.bind(async ({ provider, version }: pulumi.ResourceOptions) => {
    const config = provider ? await configOf(provider) : defaultConfig();
    if (provider && config.enableSecretMutable === 'true') return provider;
    return new ProviderCopy(`${name}-secrets`, config, {
      parent,
      version: config.version ?? version,
    });
  });
  return [
    async ({ type, props, opts }) => {
      if (type !== SECRET_TYPE || props.immutable === true) return undefined;
      copy ??= copyOf(opts);
      return { props, opts: { ...opts, provider: await copy } };
    },
  ];
}

/** Asks the engine, because a provider that another component has made is only a reference here. */
async function configOf(provider: pulumi.ProviderResource): Promise<ProviderConfig> {
  const args = { urn: provider.urn };
  const { state } = (await pulumi.runtime.invoke('pulumi:pulumi:getResource', args)) as {
    state: ProviderConfig;
  };
  return Object.fromEntries(Object.entries(state).filter(([key]) => !key.startsWith('__')));
}

/** The default provider takes its settings from the stack's config. */
function defaultConfig(): ProviderConfig {
  const prefix = `${PACKAGE}:`;
  return Object.fromEntries(
    Object.entries(pulumi.runtime.allConfig())
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, value]) => [key.slice(prefix.length), value]),
  );
}
