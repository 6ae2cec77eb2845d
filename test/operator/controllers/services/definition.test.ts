import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Registry } from 'prom-client';
import { definitionOf } from '../../../../crds/definition.js';
import { serviceControllers } from '../../../../operator/controllers/services/controller.js';
import { Poller } from '../../../../operator/loop/poller.js';
import { InMemoryService } from './in-memory.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Observes a Nova through the loop's real Poller. The client is a stand-in that counts its reads. */
function nova() {
  const { resource, reader } = new InMemoryService('Nova');
  const controller = serviceControllers({ metrics: new Registry(), clusterDomain: 'a' }).find(
    ({ kind }) => kind.kind === 'Nova',
  );
  const crd = structuredClone(definitionOf(controller.kind));
  const get = jest.fn(async () => crd);
  reader.client.get = get;
  const wake = jest.fn();
  const poller = new Poller(wake);
  const context = {
    children: { all: [], current: () => undefined },
    results: new Map(),
    cluster: async () => reader,
    poll: (poll) => poller.latest(poll),
    query: (query) => query.call(),
  };
  return {
    get,
    wake,
    replaceCrd: () =>
      delete crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.replicas,
    async refusal(spec = resource.spec) {
      const observed = await controller.observe({ ...resource, spec }, context);
      poller.stopUnused();
      await jest.advanceTimersByTimeAsync(0);
      return observed.refusal?.reason;
    },
    editedSpec: { ...resource.spec, replicas: undefined, region: 'elsewhere' },
  };
}

test('passes do not fetch the CRD, and the poll wakes one when it is replaced', async () => {
  const { get, wake, refusal, replaceCrd } = nova();
  await refusal();
  get.mockClear();
  wake.mockClear();
  for (let passes = 0; passes < 5; passes++) expect(await refusal()).toBeUndefined();
  expect(get).not.toHaveBeenCalled();

  replaceCrd();
  await jest.advanceTimersByTimeAsync(60_000);
  expect(wake).toHaveBeenCalledTimes(1);
  expect(await refusal()).toBe('ForeignDefinition');
});

test('a spec that a foreign CRD has changed is not acted on before the next poll', async () => {
  const { refusal, replaceCrd, editedSpec } = nova();
  await refusal();
  replaceCrd();
  expect(await refusal(editedSpec)).toBe('ForeignDefinition');
});
