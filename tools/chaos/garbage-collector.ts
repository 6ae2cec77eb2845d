/**
 * Makes up for a fault in Kubernetes' garbage collector. If a Deployment is deleted and made again
 * while the controller manager's watch is down, its next listing reports that as an update. The
 * collector then never learns of the deletion, and the old ReplicaSets keep their pods.
 */
import { kinds } from '../../crds/kinds.js';
import { controllerOf } from '../../crds/object.js';
import { type Client, ignoring } from '../cluster/client.js';

const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };

/** Deletes each ReplicaSet whose Deployment has been replaced by another of the same name. */
export async function deleteLeakedReplicaSets(kube: Client): Promise<void> {
  // The ReplicaSets are read first, so that none can belong to a newer Deployment than those read.
  const replicaSets = await kube.list(REPLICA_SET);
  const deployments = await kube.list(kinds.Deployment);
  for (const { metadata } of replicaSets) {
    const owner = controllerOf(metadata);
    const successor = deployments.find((each) => each.metadata.name === owner?.name);
    if (!successor || successor.metadata.uid === owner?.uid) continue;
    console.log(`  deleting ReplicaSet ${metadata.name}, which has outlived its Deployment`);
    const preconditions = { uid: metadata.uid };
    await kube.delete(REPLICA_SET, metadata.name, { preconditions }).catch(ignoring(404, 409));
  }
}
