import { yaml } from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { App, Chart } from 'cdk8s';
import * as z from 'zod';
import { type Child, childrenOf } from '../../constructs/child.js';
import {
  defineBackend,
  defineGlance,
  Glance as GlanceConstruct,
  type GlanceBackendInput,
  type GlanceInput,
  type GlanceProps,
} from '../../constructs/glance/index.js';
import { hashKeyOf } from '../../constructs/glance/hash-key.js';
import { checkProps } from '../../constructs/props.js';
import { groupOf, kinds } from '../../crds/kinds.js';
import { idOf, type KubeObject } from '../../crds/object.js';
import { type ArgsOf, valuesOf } from '../components/inputs.js';
import { updateSecretsInPlace } from '../components/mutable-secrets.js';

type Strings = Readonly<Record<string, string>>;

interface Values
  extends
    GlanceInput,
    Pick<
      GlanceProps,
      | 'connection'
      | 'servicePassword'
      | 'backendsSecretName'
      | 'clusterDomain'
      | 'hashKey'
      | 'mariaDb'
    > {
  /** The stores to serve, exactly one of them the default. */
  readonly backends: readonly GlanceBackendInput[];
  /** The values of the Secrets and ConfigMaps that the specs name, by name and key. */
  readonly sources?: {
    readonly secrets?: Readonly<Record<string, Strings>>;
    readonly configMaps?: Readonly<Record<string, Strings>>;
  };
}

export type GlanceArgs = ArgsOf<Values>;

const requiredArgs = z.object({ backends: z.array(z.unknown()) });

/** A whole image service without the operator. Its pods start once db-sync has finished. */
export class Glance extends pulumi.ComponentResource {
  /** The URL for clients. It resolves once the pods serve. */
  readonly endpoint: pulumi.Output<string>;

  constructor(name: string, args: GlanceArgs, options?: pulumi.ComponentResourceOptions) {
    super('glance-operator:index:Glance', name, {}, options);
    const rendered = valuesOf<Values>(args).apply((values) => {
      checkProps(`Glance "${name}"`, requiredArgs, values);
      const { metadata, spec, backends, ...rest } = values;
      const resource = defineGlance({ metadata, spec });
      const props = { ...rest, resource, backends: backends.map(defineBackend) };
      return this.#hashKey(name, props).apply((hashKey) => render({ ...props, hashKey }));
    });

    // Which children exist depends on the values, and a group can take its members as an Output.
    const children = new yaml.v2.ConfigGroup(
      name,
      { objs: pulumi.secret(rendered.manifests) },
      { parent: this, transforms: updateSecretsInPlace(name, this) },
    );
    const endpoint = pulumi.all([rendered.endpoint, children.resources]).apply(([url]) => url);
    this.endpoint = pulumi.unsecret(endpoint);
    this.registerOutputs({ endpoint: this.endpoint });
  }

  /**
   * A derived key follows every password, and the name of the stores' Secret follows the key. So the
   * first derived key is kept in the stack's state, and a new password leaves that Secret alone.
   */
  #hashKey(name: string, props: GlanceProps): pulumi.Output<string | undefined> {
    const key = hashKeyOf(props);
    if (key === undefined || props.hashKey !== undefined) return pulumi.output(key);
    const { output } = new pulumi.Stash(
      `${name}-hash-key`,
      { input: pulumi.secret(key) },
      { parent: this, ignoreChanges: ['input'] },
    );
    return output.apply((kept: string | undefined) => kept ?? key);
  }
}

function render(props: GlanceProps): { manifests: KubeObject[]; endpoint: string } {
  const glance = new GlanceConstruct(new Chart(new App(), 'Chart'), 'Glance', props);
  const children = childrenOf(glance);
  return {
    manifests: children.map((child) => withDependencies(child, children)),
    endpoint: glance.endpoint,
  };
}

/**
 * Annotates a child with what it waits for. The provider knows when a Job is done, but has to be
 * told which condition makes a MariaDB object ready.
 */
function withDependencies({ manifest, dependsOn }: Child, children: readonly Child[]): KubeObject {
  const references = children
    .map((child) => child.manifest)
    .filter((other) => dependsOn.includes(idOf(other)))
    .map(
      ({ apiVersion, kind, metadata: { namespace = '', name } }) =>
        `${groupOf(apiVersion)}/namespaces/${namespace}/${kind}/${name}`,
    );
  const annotations = {
    ...manifest.metadata.annotations,
    ...(references.length > 0 && { 'config.kubernetes.io/depends-on': references.join(',') }),
    ...(manifest.apiVersion === kinds.Database.apiVersion && {
      'pulumi.com/waitFor': 'condition=Ready',
    }),
  };
  // The API server drops an empty map, and every preview would then offer to add it to a Secret.
  if (Object.keys(annotations).length === 0) return manifest;
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}
