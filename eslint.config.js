import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const FAMILIES = ['glance', 'garage', 'site', 'catalog', 'services'];

/** Each layer may import only those before it. */
const LAYERS = ['crds', 'constructs', 'stacks', 'operator', 'tools', 'test'];

const IMPURE = {
  regex: '^(@pulumi/|@kubernetes/|(node:)?(fs|https?|child_process)(/|$))',
  message: 'Constructs do no I/O.',
};

function laterLayers(layer) {
  const later = LAYERS.slice(LAYERS.indexOf(layer) + 1);
  return {
    regex: `^(\\.\\./)+(${later.join('|')})/`,
    message: `${layer}/ builds only on the folders before it: ${LAYERS.join(' ← ')}.`,
  };
}

function families(names) {
  return {
    regex: `^\\.{1,2}/(.*/)?(${names.join('|')})/`,
    message: "Only a family itself and its folder's families.ts may import it.",
  };
}

function restrict(files, layer, forbiddenFamilies) {
  const patterns = [laterLayers(layer)];
  if (forbiddenFamilies.length > 0) patterns.push(families(forbiddenFamilies));
  if (layer === 'constructs') patterns.push(IMPURE);
  return { files, rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

const arrows = LAYERS.slice(0, 4).flatMap((layer) => [
  restrict([`${layer}/**`], layer, FAMILIES),
  restrict([`${layer}/families.ts`], layer, []),
  ...FAMILIES.map((family) =>
    restrict(
      [`${layer}/${family}/**`],
      layer,
      FAMILIES.filter((other) => other !== family),
    ),
  ),
]);

export default defineConfig(
  { ignores: ['dist/', '**/*.generated.*'] },
  js.configs.recommended,
  {
    files: ['**/*.ts'],
    ignores: ['test/**'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      complexity: ['error', { max: 15, variant: 'modified' }],
      'max-depth': ['error', 3],
    },
  },
  {
    files: ['test/**/*.ts'],
    extends: [ts.configs.recommended],
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  {
    files: ['**/*.{js,mjs,cjs}'],
    languageOptions: {
      globals: {
        process: 'readonly',
        console: 'readonly',
        URL: 'readonly',
        setTimeout: 'readonly',
        clearTimeout: 'readonly',
      },
    },
  },
  arrows,
  restrict(['tools/**'], 'tools', []),
);
