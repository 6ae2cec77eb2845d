import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { freePort } from '../../support/cluster.js';
import { CLI } from '../../support/operator.js';
import { temporaryFolder } from '../../tools/processes.js';

function run(env, ...flags) {
  const args = [CLI, 'run', '--metrics-bind-address=0', '--health-probe-bind-address=0', ...flags];
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      args,
      { env: { ...process.env, ...env }, timeout: 60_000 },
      (error, _stdout, stderr) =>
        resolve({ code: error?.code, lines: stderr.trimEnd().split('\n') }),
    );
  });
}

function kubeconfig(content) {
  const path = join(temporaryFolder(), 'kubeconfig');
  writeFileSync(path, content);
  return { KUBECONFIG: path };
}

function kubeconfigFor(port) {
  const cluster = { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true };
  const contexts = [{ name: 'c', context: { cluster: 'c' } }];
  return kubeconfig(
    JSON.stringify({ clusters: [{ name: 'c', cluster }], contexts, 'current-context': 'c' }),
  );
}

const oneLine = (pattern) => ({ code: 1, lines: [expect.stringMatching(pattern)] });

test.each([
  [
    'no kubeconfig',
    () => ({ KUBECONFIG: join(temporaryFolder(), 'none') }),
    /no kubeconfig at .*set KUBECONFIG/,
  ],
  [
    'a broken kubeconfig',
    () => kubeconfig('token: [hunter2'),
    /^(?!.*hunter2).*is not a kubeconfig/,
  ],
  ['no Pulumi', () => ({ PATH: temporaryFolder() }), /pulumi is not on PATH; install it/],
  [
    'a cluster that is down',
    async () => kubeconfigFor(await freePort()),
    /cannot reach http:\/\/127\.0\.0\.1/,
  ],
])('%s gives one line that says what is wrong', async (_name, environment, pattern) => {
  expect(await run(await environment())).toEqual(oneLine(pattern));
});

test('a missing CRD gives one line that says how to install it', async () => {
  // A stand-in for a bare cluster, of which only discovery is asked.
  const server = createServer((_request, response) => response.writeHead(404).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const result = await run(kubeconfigFor(server.address().port));
  server.close();
  expect(result).toEqual(
    oneLine(/CRD glances\.glance\.openstack\.c5c3\.io is not installed; run: kubectl apply/),
  );
});

test.each([
  ['--kinds=glanse', /"glanse"; choose from glance/],
  ['--sync-period=10', /--sync-period.*a duration/],
  ['--leader-elect=maybe', /true or false/],
  ['--metrics-bind-address=8080', /\[host\]:port/],
])('%s is refused by name', async (flag, pattern) => {
  const { code, lines } = await run({}, flag);
  expect([code, lines[0]]).toEqual([1, expect.stringMatching(pattern)]);
});
