import { App, Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { childrenOf } from '../../constructs/child.js';
import { GlanceOperator } from '../../constructs/install/operator.js';
import { settingsFromText } from '../../constructs/install/settings.js';
import type { KubeObject } from '../../crds/object.js';
import { PROJECT, PROVIDER_VERSION } from '../run/checkpoint.js';

/** So that a later `up`, from any stack, takes up what an earlier `destroy` has left. */
const TAKE_OVER = {
  'pulumi.com/patchFieldManager': 'glance-operator-bootstrap',
  'pulumi.com/patchForce': 'true',
};

export type Part = 'lasting' | 'runtime';

/** A Pulumi YAML program that applies one file of manifests for each part. */
export function programOf(fileOf: (part: Part) => string): object {
  const resource = (part: Part, options: object) => ({
    type: 'kubernetes:yaml/v2:ConfigFile',
    properties: { file: fileOf(part), resourcePrefix: '' },
    options: { version: PROVIDER_VERSION, ...options },
  });
  return {
    name: PROJECT,
    runtime: 'yaml',
    resources: {
      lasting: resource('lasting', { retainOnDelete: true }),
      runtime: resource('runtime', { dependsOn: ['${lasting}'] }),
    },
  };
}

/**
 * @param config A stack's config as Pulumi hands it on, with `project:` before each key.
 * @throws SettingsError
 */
export function manifestsFor(config: Readonly<Record<string, string>>): Record<Part, KubeObject[]> {
  const ours = Object.entries(config).flatMap(([key, value]) =>
    key.startsWith(`${PROJECT}:`) ? [[key.slice(PROJECT.length + 1), value] as const] : [],
  );
  const settings = settingsFromText(Object.fromEntries(ours));
  const { lasting, runtime } = new GlanceOperator(
    new Chart(new App(), 'Chart'),
    'Operator',
    settings,
  );
  return { lasting: manifestsUnder(lasting), runtime: manifestsUnder(runtime) };
}

function manifestsUnder(scope: IConstruct): KubeObject[] {
  return childrenOf(scope).map(({ manifest: { metadata, ...manifest } }) => ({
    ...manifest,
    metadata: { ...metadata, annotations: { ...metadata.annotations, ...TAKE_OVER } },
  }));
}
