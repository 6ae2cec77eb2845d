/**
 * Reads settings back from the `garage.toml` that a pod or a template mounts. `observe.ts` needs
 * them because a pod's config lags behind the spec until the pod is restarted.
 */
import { parse } from 'smol-toml';
import { CONFIG_FILE, CONFIG_VOLUME } from '../../../../constructs/garage/config.js';
import { kinds } from '../../../../crds/kinds.js';
import type { DataObject, PodSpec, Reader } from '../../../sdk/index.js';
import { CONSISTENT } from './effective-spec.js';

export interface NodeConfig {
  /** The mode is absent if the config cannot be read. */
  readonly consistencyMode?: string;
  readonly factor?: number;
  readonly takesSnapshots?: boolean;
  /** The kinds of discovery that it has a section for. */
  readonly discoveries?: readonly string[];
}

export async function readNodeConfig(
  reader: Pick<Reader, 'get'>,
  { volumes = [] }: Pick<PodSpec, 'volumes'>,
): Promise<NodeConfig> {
  const name = volumes.find((volume) => volume.name === CONFIG_VOLUME)?.configMap?.name;
  const configMap = name ? await reader.get<DataObject>(kinds.ConfigMap, name) : undefined;
  const text = configMap?.data?.[CONFIG_FILE];
  if (text === undefined) return {};
  try {
    const {
      consistency_mode: mode = CONSISTENT,
      metadata_auto_snapshot_interval: interval,
      replication_factor: factor,
      ...others
    } = parse(text, { integersAsBigInt: 'asNeeded' });
    return {
      consistencyMode: typeof mode === 'string' ? mode : undefined,
      factor: typeof factor === 'number' ? factor : undefined,
      takesSnapshots: interval !== undefined,
      discoveries: ['kubernetes', 'consul'].filter((each) => `${each}_discovery` in others),
    };
  } catch {
    // Someone has replaced the ConfigMap by hand. An unknown mode blocks every removal of a node.
    return {};
  }
}
