// git and Helm's `package` are real here. buildah, npm and Helm's `push` are mocks that record their
// arguments, so nothing can be published.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { CHART } from '../../tools/chart/files.js';
import { inCheckout } from '../../tools/checkout.js';
import { which } from '../../tools/setup/tool.js';
import { helm } from '../chart/helm.js';
import { temporaryFolder } from './processes.js';

const REGISTRY = 'registry.example.test/cloud';
let cwd, bin;

const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args], {
    cwd,
  });

function release(...args) {
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}` };
  const main = inCheckout('dist/tools/release/main.js');
  const { status, stderr } = spawnSync('node', [main, ...args], { cwd, env, encoding: 'utf8' });
  const calls = fs.readFileSync(join(bin, 'calls'), 'utf8').split('\n');
  return { status, stderr, calls, published: calls.filter((call) => /:\/\/|publish/.test(call)) };
}

beforeEach(() => {
  [cwd, bin] = [temporaryFolder(), temporaryFolder()];
  for (const path of [CHART, 'tools/images/locks']) {
    fs.cpSync(inCheckout(path), join(cwd, path), { recursive: true });
  }
  fs.writeFileSync(join(cwd, 'package.json'), '{"version": "1.2.3"}');
  git('init', '--quiet');
  git('add', '.');
  git('commit', '--quiet', '--no-gpg-sign', '--message=Release');
  for (const tag of ['v1.2.3', 'v1.2.4']) git('tag', '--no-sign', tag);
  fs.writeFileSync(join(cwd, 'package.json'), '{"version": "changed after the tag"}');

  const mocks = {
    buildah: 'case $5 in oci-archive:*) echo image >"$(echo "$5" | cut -d: -f2)";; esac',
    npm: '[ "$1" != pack ] || cp package.json "${2#*=}/glance-operator-1.2.3.tgz"',
    helm: `[ "$1" = push ] || exec '${which('helm')}' "$@"`,
  };
  fs.writeFileSync(join(bin, 'calls'), '');
  for (const [name, script] of Object.entries(mocks)) {
    const record = `echo ${name} "$@" >>'${bin}/calls'`;
    fs.writeFileSync(join(bin, name), `#!/bin/sh\n${record}\n${script}\n`, { mode: 0o755 });
  }
});

test("it builds everything from the tag's files, and publishes nothing", () => {
  const { status, published } = release('v1.2.3', '--registry', REGISTRY);
  expect({ status, published }).toEqual({ status: 0, published: [] });
  const out = join(cwd, 'release/v1.2.3');
  const checked = execFileSync('sha256sum', ['--check', 'SHA256SUMS'], { cwd: out }).toString();
  expect(checked.match(/^.*(?=: OK)/gm)).toEqual([
    'glance-operator-1.2.3.oci.tar',
    ...['2025.2', '2026.1', '2026.2'].map((name) => `glance-${name}-1.2.3.oci.tar`),
    'glance-operator-chart-1.2.3.tgz',
    'glance-operator-1.2.3.tgz',
  ]);
  expect(fs.readFileSync(join(out, 'glance-operator-1.2.3.tgz'), 'utf8')).toContain('1.2.3');
  expect(helm(['template', join(out, 'glance-operator-chart-1.2.3.tgz')])).toContain(
    `image: "${REGISTRY}/glance-operator:1.2.3"`,
  );
});

test('--publish pushes the images, then the chart and the package, once all are built', () => {
  const { calls, published } = release(
    'v1.2.3',
    '--registry',
    REGISTRY,
    '--publish',
    '--glance',
    '2026.1',
  );
  expect(published).toEqual([
    expect.stringMatching(`^buildah .* docker://${REGISTRY}/glance-operator:1.2.3$`),
    expect.stringMatching(`^buildah .* docker://${REGISTRY}/glance:2026.1-1.2.3$`),
    expect.stringMatching(`^helm push .*chart-1.2.3.tgz oci://${REGISTRY}/charts$`),
    expect.stringMatching('^npm publish .*glance-operator-1.2.3.tgz$'),
  ]);
  expect(calls.filter(Boolean).slice(-4)).toEqual(published);
});

test.each([
  [['v9'], 'There is no tag v9'],
  [['v1.2.4'], 'has the version 1.2.3, whose tag is v1.2.3'],
  [['v1.2.3', '--publish'], '--publish needs --registry'],
  [['v1.2.3', '--glance', '1999.1'], '--glance takes 2025.2, 2026.1, 2026.2, not "1999.1"'],
  [['v1.2.3', '--out', '.'], 'is not empty'],
])('%j is refused before anything is built', (args, message) => {
  const { status, stderr, calls } = release(...args);
  expect(stderr).toContain(message);
  expect({ status, calls }).toEqual({ status: 1, calls: [''] });
});
