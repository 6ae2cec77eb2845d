import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { inCheckout } from '../../tools/checkout.js';

const PROGRAM = `
import { runtime } from '@pulumi/pulumi';
const secrets = ['databasePassword', 'servicePassword', 's3AccessKey', 's3SecretKey'];
runtime.setAllConfig(Object.fromEntries(['namespace', ...secrets].map((key) => ['project:' + key, 'made-up'])));
await runtime.setMocks({
  newResource: ({ name, inputs }) => ({ id: name, state: inputs }),
  call: () => ({}),
});
(await import('./dist/examples/pulumi/index.js')).endpoint.apply(console.log);
`;

test("a program with a Glance can be tested under Pulumi's mocks", async () => {
  const args = ['--input-type=module', '-e', PROGRAM];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: inCheckout() });
  expect(stdout).toBe('http://glance.made-up.svc.cluster.local:9292/\n');
});
