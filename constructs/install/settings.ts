import { parse } from 'yaml';
import * as z from 'zod';
import { families } from '../../crds/families.js';
import type { Family } from '../../crds/family.js';
import { childOf, fieldOf } from '../../crds/schema/annotations.js';
import { dnsName, flag, positive, text } from '../../crds/schema/fields.js';
import * as k8s from '../../crds/schema/kubernetes.generated.js';
import { annotations, labels } from '../../crds/schema/metadata.js';
import { invariant, withRules } from '../../crds/schema/rules.js';
import { checkSettings } from '../../crds/settings.js';
import { durationToMillis, isDuration } from '../../crds/values/duration.js';
import { DEFAULT_NAMESPACE } from './names.js';

const namespace = text.regex(
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  'must be up to 63 lower-case letters, digits and "-", with a letter or digit at each end',
);

const adminTimeout = withRules(
  text,
  invariant({
    message: 'must be a duration from 1s to 5m, such as 90s',
    holds: (self) =>
      isDuration(self) && durationToMillis(self) >= 1000 && durationToMillis(self) <= 300_000,
  }),
);

const configurable = families.filter(({ settings }) => settings);

/** One schema for the construct's props, the chart's values, Pulumi's config and `manifests`. */
export const operatorSettings = z.object({
  image: text
    .regex(/^[a-z0-9][\w.:/@-]*$/i, 'must be an image, such as registry.example.com/operator:1.0')
    .describe("the operator's image"),
  imagePullPolicy: z
    .enum(['Always', 'IfNotPresent', 'Never'])
    .optional()
    .describe('when the kubelet pulls it'),
  imagePullSecrets: z.array(dnsName).optional().describe("Secrets with the registry's credentials"),
  namespace: namespace.default(DEFAULT_NAMESPACE).describe('for the operator and its state'),
  kinds: z
    .array(z.enum(families.map(({ name }) => name)))
    .min(1)
    .default(['glance'])
    .describe('the families to serve'),
  replicas: positive.default(2).describe('one reconciles, and all answer webhooks'),
  watchNamespace: namespace.optional().describe('the only namespace to serve'),
  clustersNamespace: namespace.optional().describe('where target clusters are registered'),
  clusterDomain: dnsName.optional().describe("the cluster's DNS domain"),
  garageAdminTimeout: adminTimeout
    .optional()
    .describe("how long a call to Garage's admin API may take"),
  maxConcurrentReconciles: positive.optional().describe('Pulumi runs under way at once'),
  logLevel: z.enum(['debug', 'info', 'warn', 'error']).optional().describe('the least to log'),
  resources: k8s.ResourceRequirements.optional().describe('replaces the requests and limits'),
  nodeSelector: labels.optional().describe('labels that a node must have'),
  tolerations: z.array(k8s.Toleration).optional().describe('taints to accept'),
  affinity: k8s.Affinity.optional().describe('scheduling rules'),
  priorityClassName: dnsName.optional().describe("the pods' PriorityClass"),
  podAnnotations: annotations.optional().describe('annotations for the pods'),
  env: z.array(k8s.EnvVar).optional().describe('more environment variables'),
  settingsSecrets: z
    .object(Object.fromEntries(configurable.map(({ name }) => [name, dnsName.optional()])))
    .optional()
    .describe('by family, a Secret whose settings.yaml holds its settings'),
  monitoring: flag.default(false).describe('add a ServiceMonitor, a PodMonitor and alert rules'),
  monitoringLabels: labels.optional().describe('labels by which Prometheus selects them'),
});

export type GlanceOperatorProps = Readonly<z.input<typeof operatorSettings>>;
export type OperatorSettings = Readonly<z.output<typeof operatorSettings>>;

export function familiesOf({ kinds }: Pick<OperatorSettings, 'kinds'>): Family[] {
  return families.filter(({ name }) => kinds.includes(name));
}

export class SettingsError extends Error {
  constructor(readonly problems: readonly { readonly field: string; readonly message: string }[]) {
    super(problems.map(({ field, message }) => `${field}: ${message}`).join('\n'));
  }
}

/** @throws SettingsError with every problem */
export function settingsOf(given: unknown): OperatorSettings {
  const { settings, violations } = checkSettings(operatorSettings, given);
  if (!settings) throw new SettingsError(violations);
  return settings;
}

/** Reads settings from flags or from a stack's config, where every value is text. */
export function settingsFromText(texts: Readonly<Record<string, string>>): OperatorSettings {
  const values = Object.entries(texts).map(([key, value]) => [key, valueOf(key, value)]);
  return settingsOf(Object.fromEntries(values));
}

function valueOf(key: string, value: string): unknown {
  const schema = childOf(fieldOf(operatorSettings), key)?.schema;
  if (!schema || schema instanceof z.ZodString || schema instanceof z.ZodEnum) return value;
  if (schema instanceof z.ZodArray && !/^\s*[[{-]/.test(value)) {
    return value.split(',').map((item) => item.trim());
  }
  try {
    return parse(value, { logLevel: 'error' });
  } catch {
    throw new SettingsError([{ field: key, message: 'is neither JSON nor YAML' }]);
  }
}
