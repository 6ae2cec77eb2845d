import { yaml } from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import {
  type GlanceOperatorProps,
  SettingsError,
  settingsOf,
} from '../../constructs/install/settings.js';
import { manifestsFor } from '../bootstrap/program.js';
import { type ArgsOf, valuesOf } from './inputs.js';

export type GlanceOperatorArgs = ArgsOf<GlanceOperatorProps>;

/**
 * Installs the operator. Destroying it leaves the namespace and the CRDs, because deleting a CRD
 * would delete every resource of its kind.
 */
export class GlanceOperator extends pulumi.ComponentResource {
  /** The operator's namespace. It resolves once the operator's pods are ready. */
  readonly namespace: pulumi.Output<string>;

  constructor(name: string, args: GlanceOperatorArgs, options?: pulumi.ComponentResourceOptions) {
    super('glance-operator:index:GlanceOperator', name, {}, options);
    const settings = pulumi
      .all([valuesOf<GlanceOperatorProps>(args), pulumi.isSecret(pulumi.output(args.env))])
      .apply(([values, envIsSecret]) => {
        if (!envIsSecret) return settingsOf(values);
        const message =
          'holds a secret, which would be written in clear into the Deployment; use valueFrom.secretKeyRef';
        throw new SettingsError([{ field: 'env', message }]);
      });
    const manifests = settings.apply(manifestsFor);

    const lasting = new yaml.v2.ConfigGroup(
      `${name}-lasting`,
      { objs: manifests.lasting, resourcePrefix: name },
      { parent: this, retainOnDelete: true },
    );
    const runtime = new yaml.v2.ConfigGroup(
      `${name}-runtime`,
      { objs: manifests.runtime, resourcePrefix: name },
      { parent: this, dependsOn: lasting },
    );
    this.namespace = pulumi.all([settings.namespace, runtime.resources]).apply(([value]) => value);
    this.registerOutputs({ namespace: this.namespace });
  }
}
