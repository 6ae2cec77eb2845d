import { isMap, isScalar, parseDocument } from 'yaml';
import { InputError } from './input-error.js';
import { sortedEntries } from './sections.js';
import { readConfigMap, type Sources } from './sources.js';
import { renderYaml } from './yaml.js';

export const POLICY_FILE = 'policy.yaml';

/** oslo.policy checks by rule name. */
export type PolicyRules = Readonly<Record<string, string>>;

export interface PolicyOverrides {
  readonly rules?: PolicyRules;
  /** A ConfigMap with the key `policy.yaml`. */
  readonly configMapRef?: { readonly name?: string };
}

/**
 * The ConfigMap's rules, overlaid by the inline ones.
 * @throws InputError if the ConfigMap is absent or holds no flat map.
 */
export function readPolicy(overrides: PolicyOverrides | undefined, sources: Sources): PolicyRules {
  const { configMapRef, rules } = overrides ?? {};
  return { ...(configMapRef && rulesOfConfigMap(configMapRef.name ?? '', sources)), ...rules };
}

/** The text of `policy.yaml`, or nothing if there is no rule. */
export function renderPolicy(rules: PolicyRules): string | undefined {
  const entries = sortedEntries(rules);
  return entries.length === 0 ? undefined : renderYaml(Object.fromEntries(entries));
}

function rulesOfConfigMap(name: string, sources: Sources): PolicyRules {
  const invalid = (cause: string): InputError =>
    new InputError(
      'Invalid',
      { kind: 'ConfigMap', name, key: POLICY_FILE },
      `key "${POLICY_FILE}" ${cause}`,
    );
  const text = readConfigMap(sources, name, POLICY_FILE);
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  const [error] = document.errors;
  if (error) throw invalid(`is not valid YAML: ${error.message.replace(/:?\n.*/s, '')}`);
  if (!isMap(document.contents)) throw invalid('must map rule names to checks; write {} for none');

  return Object.fromEntries(
    document.contents.items.map(({ key, value }) => {
      const check = value && 'resolve' in value ? value.resolve(document) : value;
      if (!isScalar(key) || !isScalar(check)) {
        throw invalid(`must be a flat map, but the rule "${String(key)}" is not text`);
      }
      // A bare `!` is a YAML tag on an empty value, which would allow what it meant to deny.
      if (check.type === 'PLAIN' && !check.source) {
        throw invalid(`has no check for "${String(key)}"; write "!" to deny or "@" to allow`);
      }
      return [String(key.value), String(check.value)];
    }),
  );
}
