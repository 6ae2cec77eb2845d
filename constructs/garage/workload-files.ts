/** The volumes of a Garage pod, and where its container mounts them. */
import { PATHS } from '../../crds/garage/index.js';
import { CONFIG_FILE, CONFIG_VOLUME, configNameOf, MARKER_FILE } from './config.js';
import { CONSUL_FOLDER, consulFilesOf, needsConsulToken } from './discovery.js';
import { volumeMarkersOf } from './host-paths.js';
import type { NodeProps } from './names.js';
import { type SecretConfigProps, secretConfigNameOf } from './secret-config.js';
import { type Disk, disksOfNode, isTemplated, type PodFiles, podVolumeOf } from './volumes.js';

const SECRET_CONFIG_FOLDER = '/secrets/config';

export function podFilesOf(props: SecretConfigProps): PodFiles {
  const disks = disksOfNode(props.node);
  const parts: PodFiles[] = [
    {
      volumes: [{ name: CONFIG_VOLUME, configMap: { name: configNameOf(props) } }],
      mounts: [{ name: CONFIG_VOLUME, mountPath: PATHS.config, readOnly: true }],
    },
    {
      volumes: disks.filter((disk) => !isTemplated(disk)).map(podVolumeOf),
      mounts: disks.map(({ name, path }) => ({ name, mountPath: path })),
    },
    emptyDirMarkersOf(disks.slice(1)),
    volumeMarkersOf(disks),
    secretFilesOf('garage-consul', CONSUL_FOLDER, {
      secretName: props.credentialsSecretName,
      keys: consulFilesOf(props),
    }),
    secretFilesOf('garage-secret-config', SECRET_CONFIG_FOLDER, {
      secretName: secretConfigNameOf(props),
      keys: needsConsulToken(props) ? [CONFIG_FILE] : [],
    }),
  ];
  return {
    volumes: parts.flatMap(({ volumes }) => volumes),
    mounts: parts.flatMap(({ mounts }) => mounts),
  };
}

/** Returns the path of the file that Garage reads its config from. */
export function configPathOf(props: NodeProps): string {
  return `${needsConsulToken(props) ? SECRET_CONFIG_FOLDER : PATHS.config}/${CONFIG_FILE}`;
}

function emptyDirMarkersOf(dataDisks: readonly Disk[]): PodFiles {
  const mounts = dataDisks
    .filter(({ type }) => type === 'EmptyDir')
    .map(({ path }) => ({
      name: CONFIG_VOLUME,
      subPath: MARKER_FILE,
      mountPath: `${path}/${MARKER_FILE}`,
      readOnly: true,
    }));
  return { volumes: [], mounts };
}

function secretFilesOf(
  name: string,
  mountPath: string,
  { secretName, keys }: { secretName: string; keys: readonly string[] },
): PodFiles {
  if (keys.length === 0) return { volumes: [], mounts: [] };
  const items = keys.map((key) => ({ key, path: key }));
  return {
    volumes: [{ name, secret: { secretName, items } }],
    mounts: [{ name, mountPath, readOnly: true }],
  };
}
