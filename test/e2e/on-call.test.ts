import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { KUBECONFIG } from '../../tools/node/addresses.js';
import { createAccount } from '../../tools/node/manifests.js';
import { readBundle, runCommand } from '../support/command.js';
import { Glance } from './support/glance.js';
import { uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace();
const folder = mkdtempSync(join(tmpdir(), 'bundles-'));
let glance: Glance;

const run = (command: string, ...args: string[]) =>
  runCommand(KUBECONFIG, [command, glance.name, '-n', kube.namespace, ...args]);

beforeAll(async () => {
  const passwords = { databasePassword: 'planted-db@1', servicePassword: 'planted-service' };
  const account = await createAccount({ name: uniqueName(), ...passwords });
  glance = await Glance.install(kube, { account });
});

afterAll(() => rmSync(folder, { recursive: true }));

test("exec runs glance-manage on the Glance's database, prints its output and removes the Job", async () => {
  const { code, stdout } = await run('exec', '--', 'glance-manage', 'db', 'check');
  expect(stdout).toContain('Database is up to date');
  expect(code).toBe(0);
  expect(await kube.list(kinds.Job, 'app.kubernetes.io/component=exec')).toEqual([]);
});

test('a command gets its arguments as they were typed, and its exit code is ours', async () => {
  const words = ['$(POD_UID)', '$$', 'a "b" c'];
  const script = 'printf "%s\\n" "$@"; exit 7';
  const { code, stdout } = await run('exec', '--', 'sh', '-c', script, 'sh', ...words);
  expect(stdout).toBe(`${words.join('\n')}\n`);
  expect(code).toBe(7);
});

test('a bundle has the logs, and none of the credentials that a pod has printed', async () => {
  const script =
    'env | cut -d= -f2-; cut -d= -f2- /etc/glance/backends.conf.d/backends.conf; echo the end';
  const printed = await run('exec', '--keep', '--', 'sh', '-c', script);
  const credentials = ['planted-db', 'planted-service', ...Object.values(glance.account.s3Key)];
  expect(credentials.filter((each) => printed.stdout.includes(each))).toEqual(credentials);

  const file = join(folder, 'bundle.tar.gz');
  const { code, stdout } = await run('status', `--bundle=${file}`);
  expect(stdout).toContain('Next: There is nothing to do.');
  expect(code).toBe(0);
  const files = await readBundle(file);
  const log = (name: string) => Object.entries(files).find(([path]) => path.endsWith(name))?.[1];
  expect(log('/exec.log')).toContain('the end');
  expect(log('/glance-api.log')).toContain('uWSGI');
  const all = Object.values(files).join('\n');
  expect(credentials.filter((each) => all.includes(each))).toEqual([]);
});
