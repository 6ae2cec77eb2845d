/**
 * Runs a cluster's plan pass after pass, with a clock that the test moves. The nodes' workers are a
 * stand-in: a repair that is launched stays busy until the test lets it finish. The same plans meet
 * real Garage in layout.int.test.ts and in test/e2e/garage-nodes.test.ts.
 */
import { queryWork } from '../../../../operator/controllers/garage/cluster/work.js';
import { healthyCluster, plannedCondition, storePlan } from './cluster-fixture.js';

export const GROUP = 'garage.rajsingh.info';

export function simulate(size = 3, spec = {}) {
  const fixture = healthyCluster(size, spec);
  const { resource, nodeObjects, overview } = fixture;
  const launches: string[] = [];
  const nodes = new Map();
  let time = Date.parse('2030-01-01T00:00:00Z');
  let results = new Map();

  function workersOf(id: string) {
    const idle = (name: string) => ({ id: 1, name, state: 'idle', queueLength: 0 });
    if (!nodes.has(id))
      nodes.set(id, {
        sync: idle('object sync'),
        resync: idle('Block resync worker #1'),
        repairs: [],
        errors: [],
      });
    return nodes.get(id);
  }

  const api = {
    async on(id: string, call: string, { repairType } = {}) {
      const { sync, resync, repairs, errors, isSilent } = workersOf(id);
      if (isSilent) throw new Error(`${id} does not answer`);
      if (call === 'ListWorkers') return structuredClone([sync, resync, ...repairs]);
      if (call === 'ListBlockErrors') return errors;
      launches.push(`${repairType} ${id}`);
      if (repairType === 'tables') sync.state = 'busy';
      else
        repairs.push({
          id: 10 + repairs.length,
          name: 'Block repair worker',
          state: 'busy',
          errors: 0,
        });
    },
  };
  for (const objects of nodeObjects) objects.api = api;

  async function pass(seconds = 2, observed = {}) {
    time += seconds * 1000;
    const upIds = overview.peers.filter(({ isUp }) => isUp).map(({ id }) => id);
    const work = { ...(await queryWork(api, upIds)), askedAt: time };
    const plan = fixture.plan({ results, work, ...observed }, new Date(time));
    storePlan(resource, plan);
    results = new Map();
    for (const { id, run } of plan.actions.filter((each) => /^(sync|scan) the/.test(each.id)))
      results.set(
        id,
        await run().then(
          (value) => ({ value }),
          ({ message }) => ({ error: message }),
        ),
      );
    return plan;
  }

  function finishRepairs() {
    for (const { sync, repairs } of nodes.values()) {
      sync.state = 'idle';
      for (const repair of repairs) repair.state = 'done';
    }
  }

  return {
    ...fixture,
    launches,
    workersOf,
    pass,
    finishRepairs,
    /** A new operator process knows the status, and no result of an action. */
    restartOperator: () => results.clear(),
    condition: (type: string) => plannedCondition(resource.status, type),
    annotate(object, name: string, value = 'true') {
      object.metadata.annotations = { ...object.metadata.annotations, [`${GROUP}/${name}`]: value };
    },
    /** Lets every repair finish at once, and runs passes a minute apart until `isDone` holds. */
    async runUntil(isDone: () => unknown) {
      for (let passes = 0; passes < 60; passes++) {
        finishRepairs();
        const plan = await pass(60);
        if (isDone()) return plan;
      }
      throw new Error(`it never happened: ${JSON.stringify(resource.status.conditions)}`);
    },
  };
}
