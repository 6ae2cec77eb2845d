/** The status fields that follow a node while its pod or its GarageNode is replaced. */
import * as z from 'zod';
import { int64, text } from '../schema/fields.js';
import { optional } from './fields.js';

export const claimRefs = z.array(
  z.object({
    name: text.describe('The name of the claim.'),
    uid: optional(text, 'Its UID.'),
  }),
);

const restart = z.object({
  garageNodeName: optional(text, 'The GarageNode.'),
  garageNodeUid: optional(text, 'Its UID.'),
  garageNodeGeneration: optional(int64, 'Its generation when the restart began.'),
  garageNodeId: optional(text, 'Its id in Garage.'),
  clusterGeneration: optional(int64, "The cluster's generation when the restart began."),
  nodeLocalPoolName: optional(text, 'Its pool, if it belongs to one.'),
  kubernetesNodeName: optional(text, 'The host of the old pod.'),
  workloadUid: optional(text, 'The UID of its StatefulSet.'),
  persistentVolumeClaims: optional(claimRefs, 'Its claims.'),
  previousPodUid: optional(text, 'The UID of the old pod.'),
  desiredPodSpecHash: optional(text, "The StatefulSet's hash of the new template."),
  desiredConfigHash: optional(text, 'The hash in the name of the new config.'),
  recoveryPodName: optional(text, 'The new pod, once it exists.'),
  recoveryPodUid: optional(text, 'Its UID.'),
});

const handoff = z.object({
  slotName: text.describe('The name of both GarageNodes.'),
  pvcName: text.describe('The claim.'),
  pvcUid: optional(text, 'Its UID.'),
  previousGarageNodeUid: optional(text, 'The GarageNode that was deleted.'),
  replacementGarageNodeUid: optional(text, 'The new GarageNode, once it exists.'),
});

export const restartFields = {
  storageRollout: optional(restart, 'The node that is being restarted, until it has joined again.'),
  autoModePvcHandoffs: optional(
    z.array(handoff),
    'The claims of each deleted `Auto` node, until the node that is made in its place has joined.',
  ),
};
