import { Construct } from 'constructs';
import { type GarageNodeResource, NODE } from '../../crds/garage/index.js';
import { DELETED_BY_OPERATOR } from '../child.js';
import { InputError } from '../config/input-error.js';
import { Unstructured } from '../unstructured.js';
import { autoNodesOf } from './auto-nodes.js';
import { GarageConfig, hasOwnConfig } from './config.js';
import { needsConsulToken } from './discovery.js';
import type { ClusterProps } from './names.js';
import { extrasProblem } from './pod-fields.js';
import { endpointOf } from './public-address.js';
import { NodeRpcService } from './public-endpoint.js';
import { GarageSecretConfig } from './secret-config.js';
import { GarageMonitor, GarageServices } from './services.js';
import { GarageWorkload, type GarageWorkloadProps } from './workload.js';

/** The children of a GarageCluster, except for its Secrets. */
export class GarageCluster extends Construct {
  readonly config: GarageConfig;
  readonly services: GarageServices;
  readonly monitor?: GarageMonitor;
  /** The GarageNodes of the `Auto` tiers. */
  readonly members: readonly Unstructured[];

  constructor(scope: Construct, id: string, { cluster }: ClusterProps) {
    super(scope, id);
    this.config = new GarageConfig(this, 'Config', { cluster });
    this.services = new GarageServices(this, 'Services', { cluster });
    if (cluster.spec.monitoring?.enabled)
      this.monitor = new GarageMonitor(this, 'Monitor', { cluster });
    this.members = autoNodesOf(cluster).map((node) => new AutoNode(this, node));
  }
}

/** A GarageNode of an `Auto` tier or of a pool, as a child of its cluster. */
export class AutoNode extends Unstructured {
  constructor(scope: Construct, { metadata, spec }: GarageNodeResource) {
    const { name, namespace, labels, annotations } = metadata;
    super(scope, name, {
      kind: NODE,
      metadata: {
        name,
        namespace,
        labels,
        annotations: { ...annotations, ...DELETED_BY_OPERATOR },
      },
      spec,
    });
  }
}

/** Whether a GarageNode gets a StatefulSet. */
export function hasWorkload({ spec }: GarageNodeResource): boolean {
  return !spec.external && (spec.backing !== 'NodeLocalPool' || spec.hostPaths !== undefined);
}

/**
 * The children of a GarageNode.
 * @throws InputError if its extra containers and volumes do not fit together.
 */
export class GarageNode extends Construct {
  constructor(scope: Construct, id: string, props: GarageWorkloadProps) {
    super(scope, id);
    const problem = extrasProblem(props);
    if (problem) {
      const input = { kind: NODE.kind, name: props.node.metadata.name };
      throw new InputError('Invalid', input, `can have no pod: ${problem}`);
    }
    const workload = new GarageWorkload(this, 'Workload', props);
    const endpoint = props.node.spec.publicEndpoint && endpointOf(props.cluster, props.node);
    if (endpoint) new NodeRpcService(this, 'Rpc', { ...props, endpoint });
    if (hasOwnConfig(props.cluster, props.node)) {
      workload.node.addDependency(new GarageConfig(this, 'Config', props));
    }
    if (needsConsulToken(props) && props.consulToken !== undefined) {
      workload.node.addDependency(new GarageSecretConfig(this, 'SecretConfig', props));
    }
  }
}
