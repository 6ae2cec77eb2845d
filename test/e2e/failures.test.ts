import { expect, test } from '@jest/globals';
import { accountSecrets, createAccount } from '../../tools/node/manifests.js';
import { Glance } from './support/glance.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace();
let glance: Glance;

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

test('too little memory is named, while the old pod goes on serving', async () => {
  const memory = { memory: '48Mi' };
  await glance.edit({ deployment: { resources: { requests: memory, limits: memory } } });
  await isExplainedBy(/^DeploymentReady .*(OOMKilled|out of memory)/m);
  await glance.images.expectIntact(await glance.images.store());
  await glance.remove();
});

test('a missing image is named', async () => {
  glance = await Glance.apply(kube, { spec: { image: { repository: 'images.test/absent' } } });
  await isExplainedBy(/^DatabaseReady .*pull.*images\.test\/absent/im);
});
