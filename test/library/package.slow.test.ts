// Installs the package into empty folders outside the checkout. It needs the npm registry.
// .ci/run runs the tests whose names start with "main job".
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { glanceKind } from '../../crds/glance/index.js';
import { inCheckout } from '../../tools/checkout.js';
import { manifestsOf, merge } from '../golden/cases.js';
import { freshNamespace } from '../support/cluster.js';
import { startOperator } from '../support/operator.js';
import { untilReason } from '../support/resources.js';

const SLOW = 1_200_000;
const root = fs.mkdtempSync(join(tmpdir(), 'package-'));
const source = join(root, 'source');

// The commands must not inherit the settings that `npm test` and Jest put into the environment.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_config_(local_)?prefix|NODE_)/.test(name)),
);

// Installing @pulumi/kubernetes has any `pulumi` on PATH download a provider from GitHub. The commands
// get one that does nothing, and the operator gets the real one.
fs.writeFileSync(join(root, 'pulumi'), '#!/bin/sh\n', { mode: 0o755 });
env.PATH = `${root}:${env.PATH}`;

async function run(cwd, command, ...args) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env })).stdout;
  } catch (error) {
    throw new Error(`${error.message}${error.stdout}`);
  }
}

// The tests pack a copy of the checkout, because packing rebuilds dist/, which other tests use.
beforeAll(async () => {
  const listed = await run(inCheckout(), 'git', 'ls-files', '-z', '-co', '--exclude-standard');
  for (const file of listed.split('\0').filter((name) => name && fs.existsSync(inCheckout(name)))) {
    fs.cpSync(inCheckout(file), join(source, file));
  }
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.test'];
  await run(source, 'git', 'init', '--quiet');
  await run(source, 'git', 'add', '.');
  await run(source, 'git', ...author, 'commit', '--quiet', '--no-gpg-sign', '--message=Copy');
}, SLOW);
afterAll(() => fs.rmSync(root, { recursive: true }), SLOW);

async function packed() {
  fs.symlinkSync(inCheckout('node_modules'), join(source, 'node_modules'));
  const tarball = await run(source, 'npm', 'pack', '--silent', '--pack-destination', root);
  return join(root, tarball.trim());
}

const ORIGINS = [
  ['a tarball', packed],
  ['a git URL', () => `git+file://${source}`],
];

describe.each(ORIGINS)('from %s', (_, locate) => {
  let project;
  const inProject = (command, ...args) => run(project, command, ...args);

  beforeAll(async () => {
    project = fs.mkdtempSync(join(root, 'project-'));
    fs.writeFileSync(join(project, 'package.json'), '{}');
    await inProject(
      'npm',
      'install',
      '--prefer-offline',
      '--no-audit',
      '--no-fund',
      await locate(),
    );
  }, SLOW);

  test('it holds the examples that its docs link to, and no tests or tools', () => {
    const files = fs.readdirSync(join(project, 'node_modules/glance-operator'), {
      recursive: true,
    });
    expect(files).toContain('crds/manifests');
    expect(files.filter((file) => /^(dist\/examples|(dist\/)?(test|tools))\b/.test(file))).toEqual(
      [],
    );
    const linked = files
      .filter((file) => /^docs\/.*\.md$/.test(file))
      .map((page) => fs.readFileSync(join(project, 'node_modules/glance-operator', page), 'utf8'))
      .flatMap((text) => text.match(/(?<=\]\((\.\.\/)+)examples\/[^)#]*[^)#/]/g) ?? []);
    expect(linked).toContain('examples/cdk8s/main.ts');
    expect(linked.filter((file) => !files.includes(file))).toEqual([]);
  });

  test.each([
    ['module', `import { Glance } from 'glance-operator'; import Module from 'node:module';`],
    ['commonjs', `const { Glance } = require('glance-operator'), Module = require('node:module');`],
  ])(
    '%s loads the library, and neither Pulumi nor the Kubernetes client',
    async (type, imports) => {
      // Both depend on CommonJS packages, which show in this cache however they were loaded.
      const report = 'console.log(JSON.stringify([Glance.name, ...Object.keys(Module._cache)]))';
      const output = await inProject('node', `--input-type=${type}`, '-e', `${imports} ${report}`);
      const [name, ...loaded] = JSON.parse(output);
      expect(name).toBe('Glance');
      expect(loaded.filter((path) => path.endsWith('/cdk8s/lib/index.js'))).toHaveLength(1);
      expect(
        loaded.filter((path) => /node_modules\/(@pulumi|@kubernetes|ws)\//.test(path)),
      ).toEqual([]);
    },
  );

  test('main job: npm has chosen a Pulumi that runs on this Node', () => {
    const manifest = join(project, 'node_modules/@pulumi/pulumi/package.json');
    const [, oldest] = /^>=(\d+)$/.exec(JSON.parse(fs.readFileSync(manifest, 'utf8')).engines.node);
    expect(Number.parseInt(process.versions.node)).toBeGreaterThanOrEqual(Number(oldest));
  });

  test('main job: validate and synth work', async () => {
    const cli = (command) =>
      inProject('node_modules/.bin/glance-operator', command, inCheckout('examples'));
    expect(await cli('validate')).toContain('0 errors');
    expect(await cli('synth')).toContain('kind: Deployment');
  });

  test('main job: run reconciles a Glance', async () => {
    const kube = await freshNamespace();
    const { namespace } = kube;
    const cli = join(project, 'node_modules/.bin/glance-operator');
    const operator = await startOperator({ cli, namespace });
    try {
      const { glance, backends, secrets } = manifestsOf('images');
      for (const object of [...secrets, ...backends, glance]) {
        await kube.apply(merge(object, { metadata: { namespace } }));
      }
      await untilReason(kube, glanceKind, 'images', 'Ready', 'AllReady');
    } finally {
      await operator.stop();
    }
  });

  test.each([
    ['nodenext', 'nodenext', 'mts', 'mjs'],
    ['commonjs', 'node', 'ts', 'js'],
  ])(
    'the examples compile as %s with resolution %s',
    async (module, resolution, from, to) => {
      fs.cpSync(inCheckout('examples/cdk8s/main.ts'), join(project, `app.${from}`));
      fs.cpSync(inCheckout('examples/pulumi/index.ts'), join(project, `stack.${from}`));
      // Fails to compile if the types have decayed to `any`.
      fs.appendFileSync(
        join(project, `app.${from}`),
        '// @ts-expect-error\nexport const wrong: number = resource.spec.openStackRelease;\n',
      );
      await inProject(
        inCheckout('node_modules/.bin/tsc'),
        ...['--strict', '--skipLibCheck', '--target', 'es2020', '--module', module],
        ...['--moduleResolution', resolution, `app.${from}`, `stack.${from}`],
      );
      fs.rmSync(join(project, 'dist'), { recursive: true, force: true });
      await inProject('node', `app.${to}`);
      expect(fs.readFileSync(join(project, 'dist/glance.k8s.yaml'), 'utf8')).toContain('kind: Job');
    },
    SLOW,
  );
});
