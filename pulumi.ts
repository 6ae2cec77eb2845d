/** `glance-operator/pulumi`: components for a Pulumi program of your own. */

export { Glance, type GlanceArgs } from './stacks/glance/component.js';
