/** `glance-operator/pulumi`: components for a Pulumi program of your own. */

export { Glance, type GlanceArgs } from './stacks/glance/component.js';
export {
  KubeGarageAdminToken,
  KubeGarageBucket,
  KubeGarageCluster,
  KubeGarageKey,
  KubeGarageNode,
  KubeGarageReferenceGrant,
  KubeGlance,
  KubeGlanceBackend,
  KubeKeystoneCatalogEntry,
  KubeSite,
} from './stacks/components/families.js';
export { GlanceOperator, type GlanceOperatorArgs } from './stacks/components/operator.js';
export type { ResourceArgs } from './stacks/components/resource.js';
