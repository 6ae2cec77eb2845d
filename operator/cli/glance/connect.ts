/** Finds a Glance, and the cluster that its children live on, for `status` and `exec`. */
import { messageOf } from '../../../crds/errors.js';
import { glanceFamily, glanceKind, type GlanceResource } from '../../../crds/glance/index.js';
import { kinds } from '../../../crds/kinds.js';
import { ApiClient } from '../../kube/client.js';
import { findHome, requireCrds } from '../../kube/home.js';
import { readRegistration, REGISTRATION_LABEL } from '../../kube/registration.js';
import type { DataObject } from '../../sdk/index.js';
import type { GlanceFlags } from './flags.js';

export interface Connection {
  readonly glance: GlanceResource;
  /** The cluster that stores the Glance, its backends and its events. */
  readonly home: ApiClient;
  /** Returns the cluster of the children, which is `home` unless the Glance names another. */
  target(): Promise<ApiClient>;
}

export async function connect(name: string, flags: GlanceFlags): Promise<Connection> {
  const { loadKubeConfig, namespace: own } = findHome();
  const config = loadKubeConfig();
  const namespace =
    flags.namespace ??
    config.getContextObject(config.currentContext)?.namespace ??
    own ??
    'default';
  const home = new ApiClient({ loadKubeConfig });
  const glance = await home.get<GlanceResource>(glanceKind, { namespace, name });
  if (!glance) {
    await requireCrds(home, [glanceFamily]);
    throw new Error(
      `there is no Glance "${name}" in the namespace ${namespace}${await hint(home)}`,
    );
  }
  const cluster = glance.spec.targetClusterRef?.name;
  return {
    glance,
    home,
    target: async () => (cluster ? registered(home, cluster, flags.clustersNamespace) : home),
  };
}

async function hint(home: ApiClient): Promise<string> {
  const { items = [] } = (await home.list(glanceKind).catch(() => undefined)) ?? {};
  const names = items
    .slice(0, 10)
    .map(({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`);
  return names.length > 0 ? `; the cluster has ${names.join(', ')}` : '';
}

async function registered(home: ApiClient, name: string, namespace: string): Promise<ApiClient> {
  try {
    const secret = await home.get<DataObject>(kinds.Secret, { namespace, name });
    if (secret?.metadata.labels?.[REGISTRATION_LABEL] !== 'true')
      throw new Error(`does not exist, or lacks the label ${REGISTRATION_LABEL}=true`);
    const { kubeConfig } = readRegistration(secret.data ?? {});
    return new ApiClient({ loadKubeConfig: () => kubeConfig });
  } catch (cause) {
    throw new Error(
      `the target cluster ${name} needs the Secret ${namespace}/${name}: ${messageOf(cause)}`,
      { cause },
    );
  }
}
