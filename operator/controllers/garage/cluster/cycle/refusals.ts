import { hasWorkload } from '../../../../../constructs/garage/garage.js';
import { disksOfNode, isTemplated } from '../../../../../constructs/garage/volumes.js';
import { activeMigrationOf, isFollower, MAX_NODE_NAME } from '../../../../../crds/garage/index.js';
import { consistencyRefusalOf } from '../layout/consistency.js';
import type { LayoutContext, Member } from '../members.js';

/** Returns the reason why a node's cycle cannot begin, if there is one. */
export function refusalToCycle(
  context: LayoutContext,
  member: Member,
  siblingName: string,
): string | undefined {
  const { cluster } = context;
  if (member.leaving) return 'the node is already leaving';
  if (!member.role || member.frozen) return 'the node must have a role, and not be suspended';
  if (activeMigrationOf(cluster)) return 'a factor migration is under way';
  const cause =
    whyNoCopy(context, member) ??
    (siblingName.length > MAX_NODE_NAME
      ? `the name ${siblingName} would be longer than ${MAX_NODE_NAME} characters`
      : undefined);
  if (cause) return `${cause}; add another GarageNode yourself, and then drain this one`;
  if (isFollower(cluster.spec)) return 'a Follower site cannot change the layout';
  return consistencyRefusalOf(context)?.message;
}

/** A replacement is a copy of the node's spec, which works only if nothing in it is the node's alone. */
function whyNoCopy({ cluster }: LayoutContext, { node }: Member): string | undefined {
  const { gateway, backing, network, publicEndpoint } = node.spec;
  if (gateway) return 'a gateway holds no data';
  if (!hasWorkload(node) || backing === 'NodeLocalPool')
    return 'an external node or a member of a pool cannot be copied';
  if (!disksOfNode(node).every(isTemplated))
    return 'a node with an existingClaim or an EmptyDir cannot be copied';
  const hasNodePort = [publicEndpoint, cluster.spec.publicEndpoint].some(
    (endpoint) => endpoint?.type === 'NodePort',
  );
  return hasNodePort || network?.rpcPublicAddr
    ? 'a copy would advertise the same address as the node'
    : undefined;
}
