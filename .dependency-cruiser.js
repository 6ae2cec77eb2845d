// The arrows between folders, as docs/architecture.md draws them. `npm run lint` enforces them.

const BASE = ['crds'];
const ENGINE = [...BASE, 'constructs', 'stacks/engine'];

/** Each folder may import itself and those listed. `operator/manager` and `operator/cli` wire up the rest. */
const MAY_IMPORT = {
  crds: [],
  constructs: BASE,
  'stacks/proxy': BASE,
  'stacks/worker': [...BASE, 'stacks/proxy'],
  'stacks/engine': [...BASE, 'constructs', 'stacks/worker', 'stacks/proxy'],
  'stacks/bootstrap': [...BASE, 'constructs', 'stacks/worker'],
  'stacks/components': [...BASE, 'constructs', 'stacks/bootstrap'],
  'stacks/glance': [...BASE, 'constructs', 'stacks/components'],
  'operator/kube': BASE,
  'operator/children': [...ENGINE, 'operator/kube'],
  'operator/sdk': [...BASE, 'constructs', 'operator/kube', 'operator/children'],
  'operator/loop': [...ENGINE, 'operator/kube', 'operator/children', 'operator/sdk'],
  'operator/controllers': [...BASE, 'constructs', 'operator/sdk'],
  'operator/webhooks': [...BASE, 'constructs', 'operator/kube'],
  'operator/site': BASE,
  'operator/manager': [...ENGINE, 'operator/(?!cli)[^/]+'],
  'operator/cli': [...BASE, 'constructs', 'stacks', 'operator'],
  tools: [...BASE, 'constructs', 'stacks', 'operator'],
};

const FAMILY = '(glance|garage|site|catalog|services)';
const FAMILY_FOLDER = `^(?:crds|constructs|operator/controllers)/${FAMILY}/`;

export default {
  forbidden: [
    { name: 'no-cycle', from: {}, to: { circular: true } },
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
      name: `imports-of-${folder}`,
      from: { path: `^${folder}/` },
      to: {
        path: '^(crds|constructs|stacks|operator|tools|test)/',
        pathNot: `^(${[folder, ...allowed].join('|')})/`,
      },
    })),
    {
      name: 'no-import-of-another-family',
      from: { path: `^(?:crds|constructs|stacks|operator/controllers|operator/cli)/${FAMILY}/` },
      to: { path: FAMILY_FOLDER, pathNot: '/$1/' },
    },
    {
      name: 'only-families.ts-imports-a-family',
      from: { path: '^(crds|constructs|stacks|operator)/', pathNot: `/${FAMILY}/|/families\\.ts$` },
      to: { path: FAMILY_FOLDER },
    },
  ].map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    includeOnly: '^(crds|constructs|stacks|operator|tools|test)/',
    // Imports of types count too, since a reader has to follow them.
    tsPreCompilationDeps: true,
  },
};
