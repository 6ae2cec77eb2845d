import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { VOLUME_MARKER } from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import { NODE_FOLDER, NODE_NAME } from '../../../tools/node/addresses.js';
import type { NamespaceClient } from '../../support/cluster.js';

export const RESOURCES = { requests: { cpu: '50m' }, limits: { memory: '256Mi' } };

/** The GarageNode of the pool `local` on the one Kubernetes Node. */
export const POOL_NODE = `garage-node-local-local-${NODE_NAME}`;

/** The pool `local`, with a label and folders that are this namespace's own. */
export function localPool(kube: NamespaceClient) {
  const root = join(NODE_FOLDER, 'pools', kube.namespace);
  const [metadata, data] = [join(root, 'metadata'), join(root, 'data')];
  const matchLabels = { [`example.test/${kube.namespace}`]: 'local' };
  return {
    spec: {
      name: 'local',
      selector: { matchLabels },
      capacity: '1Gi',
      metadata: { hostPath: metadata },
      data: { hostPath: data },
      podTemplate: { resources: RESOURCES },
    },
    labelNode: () => kube.patch(kinds.Node, NODE_NAME, { metadata: { labels: matchLabels } }),
    /** Leaves the folders as those of a new disk that is not mounted yet. */
    async wipe() {
      await rm(root, { recursive: true, force: true });
      for (const folder of [metadata, data]) await mkdir(folder, { recursive: true });
    },
    async mark() {
      for (const folder of [metadata, data]) await writeFile(join(folder, VOLUME_MARKER), '');
    },
  };
}
