/** Reports in the condition `DiscoveryCompatible` whether each node's Garage can do the discovery that the spec asks for. */
import { hasWorkload } from '../../../../constructs/garage/garage.js';
import {
  crashingDiscoveriesOf,
  enabledDiscoveriesOf,
  type GarageClusterResource,
  imageOf,
  withheldDiscoveriesOf,
} from '../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../sdk/index.js';
import { type Member, namesOf } from './members.js';

const COMPATIBLE = 'DiscoveryCompatible';
const CRASHES = 'GarageVersionCrashesAtStart';
const REMEDY = 'set image to v2.4.1 or later';

export function reportDiscovery(
  builder: PlanBuilder,
  cluster: GarageClusterResource,
  allMembers: readonly Member[],
): boolean {
  const enabled = enabledDiscoveriesOf(cluster.spec.discovery);
  if (enabled.length === 0) {
    if (conditionOf(cluster, COMPATIBLE))
      builder.markTrue(COMPATIBLE, 'Disabled', 'discovery is off');
    return true;
  }
  const members = allMembers.filter(({ node }) => hasWorkload(node));
  const withheld = members.filter(
    ({ node }) =>
      withheldDiscoveriesOf(cluster.spec.discovery, imageOf(node.spec, cluster.spec)).length > 0,
  );
  if (withheld.length > 0) {
    const message = `discovery is left out of the config of ${namesOf(withheld)}, whose image would crash with it; ${REMEDY}`;
    return builder.warn(COMPATIBLE, CRASHES, message);
  }
  // Any other image shows its release only once it runs. If it runs with the discovery, it is a build
  // without the fault.
  const crashing = members.filter(({ report, config }) =>
    crashingDiscoveriesOf(report?.version ?? '').some(
      (name) => enabled.includes(name) && !config.pod?.discoveries?.includes(name),
    ),
  );
  if (crashing.length > 0) {
    const message = `the release of Garage on ${namesOf(crashing)} may crash once it restarts with discovery; if it does, ${REMEDY}`;
    return builder.warn(COMPATIBLE, CRASHES, message);
  }
  for (const feature of enabled.map((name) => `${name}-discovery`)) {
    const lacking = members.filter(({ report }) => report?.features?.includes(feature) === false);
    if (lacking.length === 0) continue;
    const message = `the Garage of ${namesOf(lacking)} was built without ${feature}, and ignores those settings`;
    return builder.warn(COMPATIBLE, 'FeatureMissing', message);
  }
  return members.some(({ report }) => report)
    ? builder.markTrue(
        COMPATIBLE,
        'Compatible',
        `the nodes that answer can use ${enabled.join(' and ')}`,
      )
    : builder.markFalse(COMPATIBLE, 'NoAnswer', 'no node has reported its release; see NodesReady');
}
