import { stringify, type ScalarTag } from 'yaml';

/** What libyaml and PyYAML refuse, or take for a line break, unless it is escaped. */
const SPECIAL = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Text that the `yaml` package leaves bare and those readers do not take as it is. */
const MISREAD = new RegExp(`${SPECIAL.source}|\\t|^\\s|^(=|<<)$`);

const ESCAPED_TEXT: ScalarTag = {
  tag: 'tag:yaml.org,2002:str',
  default: true,
  test: MISREAD,
  identify: (value) => typeof value === 'string' && MISREAD.test(value),
  resolve: (text) => text,
  stringify: ({ value }) =>
    JSON.stringify(value).replace(
      SPECIAL,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
};

/** YAML 1.1, which both oslo.policy and kubectl read: an unquoted `no` is not text there. */
export function renderYaml(value: unknown): string {
  return stringify(value, {
    version: '1.1',
    customTags: (tags) => [ESCAPED_TEXT, ...tags],
    aliasDuplicateObjects: false,
    doubleQuotedAsJSON: true,
    lineWidth: 0,
    singleQuote: true,
  });
}
