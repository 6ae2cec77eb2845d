/**
 * Keeps secrets out of a bundle, in two steps. `conceal` hides every field in which a user could have
 * written one. `maskText` then hides, in whatever text is left, the values that are known to be
 * secret and anything that has the shape of a credential.
 */
import { unescape } from 'node:querystring';
import { fileNames } from '../../../../constructs/glance/paths.js';
import { own } from '../../../../crds/common/option-catalog.js';
import { catalogs } from '../../../../crds/glance/catalogs.generated.js';
import { isRecord } from '../../../../crds/schema/path.js';
import { credentialsIn, type DataObject, mask } from '../../../sdk/index.js';

const MASK = '***';

/** A shorter part of a file or a command is more likely an ordinary word than a secret. */
const SHORTEST_PART = 8;

/** An S3 Secret may say where its store is. To mask a bucket called `images` would hide too much. */
const ADDRESS_KEYS = ['bucket', 'endpoint', 'host', 'region', 'scheme'];

const OPTION_MAPS = ['extraConfig', 'extraOptions', 'config'];

const OPTION_LINE = /^([^=\n]*?)(\s*=\s*)(.*)$/;

/** A hash is left out, because a weak password can be guessed from one that has no key. */
const PUBLIC_ANNOTATION =
  /^(glance-operator\/(?!fingerprint|secrets|.*-hash)|deployment\.kubernetes\.io\/)/;

const CREDENTIAL_SHAPES = [
  /()gAAAAA[\w=-]{20,}/g,
  /((?:authorization|x-auth-token|x-subject-token|x-service-token)["']?\s*:\s*).+/gi,
  /((?:password|secret|secret_key|token)["']\s*:\s*)(?:"[^"]*"|'[^']*')/gi,
  /((?:signature|credential|temp_url_sig)=)[^&\s]+/gi,
];

const OPTION_GROUPS = Object.values(catalogs).flatMap(({ options, authPlugins, stores }) =>
  [options, authPlugins, stores].flatMap((groups) => Object.values(groups)),
);

/** Whether Glance has an option of this name, and no section marks it as secret. */
function isPublicOption(key: string): boolean {
  const definitions = OPTION_GROUPS.flatMap((group) => own(group, key) ?? []);
  const isNamedSecret = /(password|secret|_key|token)$/.test(key);
  return definitions.length > 0 && !isNamedSecret && !definitions.some(({ secret }) => secret);
}

/**
 * Returns a copy of a Kubernetes object without the values that could be secret.
 * @param onHidden Receives each of those values.
 */
export function conceal(object: unknown, onHidden?: (value: string) => void): unknown {
  function hide(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(hide);
    if (typeof value === 'string') onHidden?.(value);
    return MASK;
  }
  function options(value: unknown, key = ''): unknown {
    if (isRecord(value)) return mapValues(value, options);
    return isPublicOption(key) ? value : hide(value);
  }
  function visit(value: unknown, key = ''): unknown {
    if (['value', 'command', 'args'].includes(key)) return hide(value);
    if (Array.isArray(value)) return value.map((item) => visit(item));
    if (!isRecord(value)) return value;
    if (OPTION_MAPS.includes(key)) return options(value);
    if (/annotations$/i.test(key))
      return mapValues(value, (text, name) => (PUBLIC_ANNOTATION.test(name) ? text : hide(text)));
    if (['data', 'binaryData'].includes(key)) return mapValues(value, concealFile);
    const { managedFields, ...fields } = value;
    return mapValues(fields, visit);
  }
  return visit(object);
}

function concealFile(text: unknown, name: string): string {
  if (name !== fileNames.api) return MASK;
  const concealLine = (line: string) => {
    const [, key = '', equals = ''] = OPTION_LINE.exec(line) ?? [];
    if (/^(\[.*\])?$/.test(line) || isPublicOption(key)) return line;
    return key + equals + MASK;
  };
  return String(text).split('\n').map(concealLine).join('\n');
}

/** Lists the values that a user wrote into a resource, and that `conceal` hides. */
export function literalsIn(resource: unknown): string[] {
  const values: string[] = [];
  conceal(resource, (value) => values.push(value));
  return values.filter((value) => value.length >= SHORTEST_PART);
}

/** Lists a Secret's values, and those parts of them that a log could quote alone. */
export function valuesOf({ data = {} }: DataObject): string[] {
  const entries = Object.entries(data).filter(([key]) => !ADDRESS_KEYS.includes(key));
  const decoded = mapValues(Object.fromEntries(entries), (value) => Buffer.from(value, 'base64'));
  return credentialsIn({ secrets: { secret: decoded } }).flatMap((value) => [
    value,
    Buffer.from(value).toString('base64'),
    ...value.split('\n').flatMap(partsOf),
  ]);
}

function partsOf(line: string): string[] {
  const [, key = '', , assigned] = OPTION_LINE.exec(line.trim()) ?? [];
  const passwords = [...line.matchAll(/(?:\/\/|,)[^:/@,]*:([^@]+)@/g)].flatMap(([, each = '']) => [
    each,
    unescape(each),
  ]);
  if (/^\[.*\]$/.test(line) || isPublicOption(key)) return passwords;
  const parts = [line.trim(), assigned ?? ''].filter((part) => part.length >= SHORTEST_PART);
  return [...passwords, ...parts];
}

export function maskText(text: string, secrets: readonly string[]): string {
  return CREDENTIAL_SHAPES.reduce(
    (masked, shape) => masked.replace(shape, `$1${MASK}`),
    mask(text, secrets),
  );
}

/** Masks each text in a value. Doing so after rendering would miss what YAML has escaped or folded. */
export function maskTexts<T>(value: T, secrets: readonly string[]): T {
  return JSON.parse(JSON.stringify(value), (_key, each: unknown) =>
    typeof each === 'string' ? maskText(each, secrets) : each,
  ) as T;
}

function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([key, each]) => [key, change(each, key)]));
}
