// Each test waits out the 45 s for which a spare run lives.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { eventually } from '../support/eventually.js';
import { configMap, useStack } from './harness.js';

const LONGER_THAN_A_SPARE_MS = 50_000;

const rig = useStack();
const roles = () => rig.processes().map(({ role }) => role);

async function startSpare() {
  await rig.restart();
  await rig.settle([configMap('a')]);
  await eventually(() => expect(roles().sort()).toEqual(['provider', 'pulumi', 'worker']));
}

test('a spare run that nobody needs ends by itself, and deletes nothing', async () => {
  await startSpare();
  const before = await rig.live(configMap('a'));
  await eventually(() => expect(roles()).toEqual(['worker']));
  expect(before.data).toEqual({ value: 'one' });
  expect(await rig.live(configMap('a'))).toEqual(before);
});

test('a run that cannot use the spare succeeds, even if it outlasts that spare', async () => {
  await startSpare();
  await rig.loseState();
  const { client } = rig.liveReader;
  const send = client.send.bind(client);
  jest.spyOn(client, 'send').mockImplementation(async (request) => {
    if (request.method === 'PATCH') await sleep(LONGER_THAN_A_SPARE_MS);
    return send(request);
  });

  await rig.step([configMap('a', 'two')]);
  expect(rig.runs.at(-1)).toMatchObject({ result: 'succeeded', spare: false });
  expect((await rig.live(configMap('a'))).data).toEqual({ value: 'two' });
});
