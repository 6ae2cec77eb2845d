/**
 * Synthesizes the operator's objects with Helm expressions in the place of the settings' values. A
 * variant serves some of the families and leaves some optional settings out. `template.ts` compares
 * variants to learn the conditions under which each field exists.
 */
import { ApiObject, App, Chart } from 'cdk8s';
import { RuntimeObjects } from '../../constructs/install/runtime.js';
import { operatorSettings, type OperatorSettings } from '../../constructs/install/settings.js';
import { memoryLimit } from '../../constructs/install/workload.js';
import { families } from '../../crds/families.js';
import { isRecord } from '../../crds/schema/path.js';
import { expression } from './expressions.js';

export const FAMILIES = families.map(({ name }) => name);
export const NAMESPACE = expression('include "glance-operator.namespace" .');

const SECRETS = Object.keys(operatorSettings.shape.settingsSecrets.unwrap().shape);

/** The Helm condition under which each optional setting counts as given. */
export const CONDITIONS: ReadonlyMap<string, string> = new Map([
  ...Object.entries(operatorSettings.shape)
    .filter(([key, { type }]) => type === 'optional' && key !== 'settingsSecrets')
    .map(([key]) => [key, `hasKey .Values "${key}"`] as const),
  ...SECRETS.map(
    (name) => [`settingsSecrets.${name}`, `(.Values.settingsSecrets).${name}`] as const,
  ),
  ['monitoring', '.Values.monitoring'],
]);

/*
 * The constructs compute with four of the settings, which an expression cannot stand in for. Those get
 * a sample, and `repeatInHelm` replaces each result that holds the sample.
 */
const SAMPLE = 'sample';
const SAMPLES = {
  imagePullSecrets: [SAMPLE],
  monitoringLabels: { [SAMPLE]: SAMPLE },
  maxConcurrentReconciles: 7919,
};

export interface Variant {
  readonly kinds: readonly string[];
  /** These are keys of {@link CONDITIONS}. */
  readonly without: readonly string[];
}

/** The manifests by their construct's path, grouped by the top construct, such as `Access`. */
export type Objects = Record<string, Record<string, unknown>>;

const synthesized = new Map<string, Objects>();

export function objectsOf(variant: Variant): Objects {
  const key = `${variant.kinds.join()} ${variant.without.toSorted().join()}`;
  const objects = synthesized.get(key) ?? synthesize(variant);
  synthesized.set(key, objects);
  return objects;
}

function synthesize(variant: Variant): Objects {
  const runtime = new RuntimeObjects(new Chart(new App(), 'Chart'), 'Runtime', settingsOf(variant));
  const manifestOf = (object: ApiObject): unknown =>
    JSON.parse(JSON.stringify(object.toJson()), (_, node: unknown) => repeatInHelm(node, variant));
  return Object.fromEntries(
    runtime.node.children.map(({ node }) => {
      const objects = node.findAll().filter((each) => ApiObject.isApiObject(each));
      return [node.id, Object.fromEntries(objects.map((it) => [it.node.path, manifestOf(it)]))];
    }),
  );
}

function settingsOf({ kinds, without }: Variant): OperatorSettings {
  const valuesOf = (keys: readonly string[], prefix = '') =>
    Object.fromEntries(keys.map((key) => [key, expression(`.Values.${prefix}${key}`)]));
  const given = (values: object, prefix = '') =>
    Object.fromEntries(Object.entries(values).filter(([key]) => !without.includes(prefix + key)));
  return given({
    ...valuesOf(Object.keys(operatorSettings.shape)),
    ...SAMPLES,
    namespace: NAMESPACE,
    kinds,
    settingsSecrets: given(valuesOf(SECRETS, 'settingsSecrets.'), 'settingsSecrets.'),
  }) as OperatorSettings;
}

function repeatInHelm(node: unknown, { kinds }: Variant): unknown {
  const runs = SAMPLES.maxConcurrentReconciles;
  if (node === memoryLimit(runs)) return expression('include "glance-operator.memoryLimit" .');
  if (typeof node === 'string') {
    return node
      .replace(`=${runs}`, `=${expression('int .Values.maxConcurrentReconciles')}`)
      .replace(`--kinds=${kinds.join()}`, `--kinds=${expression('join "," .Values.kinds')}`);
  }
  if (JSON.stringify(node) === JSON.stringify([{ name: SAMPLE }])) {
    return expression('include "glance-operator.imagePullSecrets" . | fromJsonArray');
  }
  if (isRecord(node) && SAMPLE in node) {
    const fixed = Object.entries(node).filter(([key]) => key !== SAMPLE);
    const pairs = fixed.flat().map((text) => JSON.stringify(text));
    return expression(`mergeOverwrite (dict ${pairs.join(' ')}) .Values.monitoringLabels`);
  }
  return node;
}
