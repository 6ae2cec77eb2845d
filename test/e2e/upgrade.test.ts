import { beforeAll, expect, test } from '@jest/globals';
import { RELEASES } from '../../tools/images/glance.js';
import { accountSecrets, releaseFields } from '../../tools/node/manifests.js';
import { setPassword } from '../../tools/node/neighbours/keystone.js';
import { failuresDuring } from './support/client-loop.js';
import { Glance } from './support/glance.js';
import type { StoredImage } from './support/images.js';
import { useNamespace } from './support/namespace.js';

const [oldest, ...later] = RELEASES;
const kube = useNamespace();
const stored: StoredImage[] = [];
let glance: Glance;

async function expectEveryImage(): Promise<void> {
  stored.push(await glance.images.store());
  for (const image of stored) await glance.images.expectIntact(image);
}

beforeAll(async () => {
  const deployment = { preStopSleepSeconds: 5 };
  glance = await Glance.install(kube, { release: oldest, spec: { deployment } });
  stored.push(await glance.images.store());
});

test.each(later)('no request fails during the upgrade to %s', async (release) => {
  const upgrade = () => glance.roll(() => glance.edit(releaseFields(release)));
  expect(await failuresDuring(glance, upgrade)).toEqual([]);
  // The old pod was not killed at the end of its grace period: the client had left it.
  expect(await glance.kubectl('get', 'events')).not.toContain('FailedPreStopHook');
  expect((await glance.read()).status?.installedRelease).toBe(release);
  await expectEveryImage();
});

test('a new service password rolls the pods, which then validate new tokens', async () => {
  const account = { ...glance.account, servicePassword: 'rotated' };
  async function rotate() {
    await setPassword(account.name, account.servicePassword);
    for (const secret of accountSecrets(account)) await kube.apply(secret);
  }
  // The loop's token is in Memcached, so the old pod serves it without a valid password.
  expect(await failuresDuring(glance, () => glance.roll(rotate))).toEqual([]);
  await expectEveryImage();
});
