import { afterEach, expect, test } from '@jest/globals';
import { accountSecrets, createAccount } from '../../tools/node/manifests.js';
import { Glance } from './support/glance.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace();
let glance: Glance;
afterEach(() => glance.remove());

const isExplainedBy = (cause: RegExp) =>
  soon(async () => expect(await glance.problems()).toMatch(cause));

test('a wrong database password is named, and the right one mends it', async () => {
  const account = await createAccount({ name: uniqueName() });
  glance = await Glance.apply(kube, { account: { ...account, databasePassword: 'n0t-the-one' } });
  await isExplainedBy(/^DatabaseReady .*Access denied for user/m);
  expect(JSON.stringify(await glance.read())).not.toContain('n0t-the-one');

  for (const secret of accountSecrets(account)) await kube.apply(secret);
  await glance.ready();
});

test('too little memory is named, with the field to raise', async () => {
  const memory = { memory: '48Mi' };
  const resources = { requests: memory, limits: memory };
  glance = await Glance.apply(kube, { spec: { deployment: { resources } } });
  await isExplainedBy(/^DeploymentReady .*out of memory .* spec\.deployment\.resources/m);
  // The container ended by itself, not after minutes at the hands of its startup probe.
  expect(await glance.kubectl('get', 'events')).not.toContain('failed startup probe');
});

test('a missing image is named', async () => {
  glance = await Glance.apply(kube, { spec: { image: { repository: 'images.test/absent' } } });
  await isExplainedBy(/^DatabaseReady .*pull.*images\.test\/absent/im);
});
