import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { inCheckout } from '../../../tools/checkout.js';
import { glance } from '../../crds/glance/cases.js';

function validate(files: string[], object?: object, flags: string[] = []) {
  const command = [...flags, inCheckout('dist/operator/cli/main.js'), 'validate', ...files];
  const input = JSON.stringify(object, null, 2);
  const { status, stdout, stderr } = spawnSync(process.execPath, command, {
    input,
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

test('a warning leaves the exit code at 0', () => {
  expect(validate(['-'], glance({ apiServer: { uwsgi: {} } }))).toEqual({
    status: 0,
    stdout: '1 valid resource, 0 errors, 1 warning\n',
    stderr: expect.stringMatching(
      /^<stdin>:\d+: warning: Glance\/glance: spec.apiServer.uwsgi: .*\n$/,
    ),
  });
});

test('errors exit with 1, one line each, and a missing file stops no other', () => {
  expect(validate(['absent.yaml', '-'], glance({ openStackRelease: 'Flamingo' }))).toEqual({
    status: 1,
    stdout: '0 valid resources, 2 errors, 0 warnings\n',
    stderr:
      '<stdin>:8: Glance/glance: spec.openStackRelease: must be a year followed by .1 or .2, such as "2026.1"\n' +
      'absent.yaml: cannot be read: no such file or directory\n',
  });
});

test('without a file it says what is missing', () => {
  expect(validate([])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("argument 'file'"),
  });
});

test('it loads neither Pulumi, cdk8s nor the Kubernetes client', () => {
  const module = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
  const hook = module(`import { writeSync } from 'node:fs';
    export function resolve(name, context, next) { writeSync(2, name + '\\n'); return next(name, context); }`);
  const register = module(
    `import { register } from 'node:module'; register(${JSON.stringify(hook)});`,
  );

  const imports = validate(['-'], glance(), ['--import', register]).stderr.split('\n');
  expect(imports).toContain('commander');
  expect(imports.filter((name) => /^(@pulumi|@kubernetes|cdk8s)/.test(name))).toEqual([]);
});
