import { afterEach, expect } from '@jest/globals';
import { CLUSTER, GROUP } from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import { GARAGE_VERSION } from '../../../tools/setup/garage.js';
import { repositoryOf } from '../../../tools/images/image.js';
import { run } from '../../../tools/setup/step.js';
import { SHORT_PAUSES } from '../../operator/controllers/garage/real-garage.js';
import type { NamespaceClient } from '../../support/cluster.js';
import { soon } from './namespace.js';

export const GARAGE_IMAGE = `${repositoryOf('garage')}:v${GARAGE_VERSION}`;

/** The spec of a cluster whose pods fit the namespace's quota, and whose proofs do not pause for long. */
export function smallCluster({ replicas, factor }) {
  const resources = { requests: { cpu: '50m' }, limits: { memory: '256Mi' } };
  return {
    image: GARAGE_IMAGE,
    replication: { factor, migrationImage: `${repositoryOf('busybox')}:1` },
    layoutManagement: SHORT_PAUSES,
    storage: { replicas, resources, metadata: { size: '1Gi' }, data: { size: '1Gi' } },
  };
}

export const uids = (objects) => objects.map(({ metadata }) => metadata.uid);
export const nodeIds = ({ members }) => members.map(({ nodeId }) => nodeId);

/**
 * Returns helpers that change and await the GarageCluster `garage`. A test fails if a pod crashed.
 */
export function useGarage(kube: NamespaceClient) {
  const pods = () => kube.list(kinds.Pod, 'garage.rajsingh.info/cluster=garage');

  function until(kind, name: string, type: string, reason: string) {
    return soon(async () => {
      const { metadata, status } = await kube.get(kind, name);
      const lines = status.conditions?.map(
        (each) => `${each.type} ${each.reason}: ${each.message}`,
      );
      expect(lines?.join('\n')).toMatch(new RegExp(`^${type} ${reason}:`, 'm'));
      expect(status.observedGeneration).toBe(metadata.generation);
      return status;
    });
  }

  /** Waits until the cluster is ready with exactly the pods that exist, and returns its status. */
  function untilReady(count = 3) {
    return soon(async () => {
      const status = await until(CLUSTER, 'garage', 'Ready', 'AllReady');
      const observed = status.members.map(({ observedPodUid }) => observedPodUid);
      expect(observed.sort()).toEqual(uids(await pods()).sort());
      expect(status.readyReplicas).toBe(count);
      // A cluster is ready as soon as a drain ends, which is before the deleted node has gone.
      expect(status.members.filter(({ departure }) => departure)).toEqual([]);
      return status;
    });
  }

  // A node that is killed for memory is back so soon that nothing else would show it.
  afterEach(async () => {
    const containers = (await pods()).flatMap(({ status }) => status.containerStatuses ?? []);
    expect(containers.flatMap(({ lastState }) => lastState.terminated ?? [])).toEqual([]);
  });

  return {
    pods,
    until,
    untilReady,
    kubectl: (...args: string[]) => run('kubectl', ['-n', kube.namespace, ...args]),
    edit: (spec: object) => kube.patch(CLUSTER, 'garage', { spec }),
    annotate: (kind, name: string, annotation: string, value: string | null) =>
      kube.patch(kind, name, { metadata: { annotations: { [`${GROUP}/${annotation}`]: value } } }),
    claims: () => kube.list(kinds.PersistentVolumeClaim),
  };
}
