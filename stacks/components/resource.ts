import { apiextensions } from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { admitWithWarnings, type ResourceInput } from '../../constructs/admit.js';
import type { ServedKind } from '../../crds/family.js';
import type { ObjectMeta, Resource } from '../../crds/object.js';
import { type ArgsOf, valuesOf } from './inputs.js';

const WAIT_FOR_READY = { 'pulumi.com/waitFor': 'condition=Ready' };

export type ResourceArgs<Spec> = ArgsOf<ResourceInput<Spec>> & {
  /**
   * Makes the update wait until the operator reports the resource as Ready.
   * @default false
   */
  readonly waitForReady?: boolean;
};

/** The SDK's class has an output for each of its arguments, but does not declare them. */
interface Written<R extends Resource> {
  readonly metadata: pulumi.Output<ObjectMeta>;
  readonly status: pulumi.Output<R['status']>;
}

/**
 * A custom resource for the operator. It passes admission before anything is sent to the cluster,
 * and is written as it was given, so that fields left out keep following the operator's defaults.
 */
export class CheckedResource<R extends Resource> extends pulumi.ComponentResource {
  readonly metadata: pulumi.Output<ObjectMeta>;
  /** The status at the end of the last update or refresh. It is complete only with `waitForReady`. */
  readonly status: pulumi.Output<R['status']>;

  protected constructor(
    served: ServedKind<R>,
    name: string,
    { waitForReady, ...args }: ResourceArgs<unknown>,
    options?: pulumi.ComponentResourceOptions,
  ) {
    const { apiVersion, kind } = served;
    super(`glance-operator:index:Kube${kind}`, name, {}, options);
    const admitted = valuesOf<ResourceInput<unknown>>(args).apply(async (values) => {
      for (const warning of admitWithWarnings(served, values).warnings)
        await pulumi.log.warn(warning, this);
      return values;
    });

    // The metadata does not come from `admitted`, because a secret in the spec would make the name
    // secret too, and an unknown value there would hide the name from a preview.
    const metadata = valuesOf<Partial<ResourceInput<unknown>>>({ metadata: args.metadata }).apply(
      ({ metadata: given }) => {
        if (!waitForReady) return { ...given };
        return { ...given, annotations: { ...given?.annotations, ...WAIT_FOR_READY } };
      },
    );
    const written = new apiextensions.CustomResource(
      name,
      {
        apiVersion,
        kind,
        metadata,
        spec: admitted.apply(({ spec }) => spec),
        status: undefined,
      },
      { parent: this },
    ) as unknown as Written<R>;
    // The outputs of a resource whose input has failed never settle, and an inline program that
    // exports one would wait for ever. These fail together with admission.
    const passed = pulumi.unsecret(admitted);
    this.metadata = passed.apply(() => written.metadata);
    this.status = passed.apply(() => written.status);
    this.registerOutputs({ metadata: this.metadata, status: this.status });
  }
}
