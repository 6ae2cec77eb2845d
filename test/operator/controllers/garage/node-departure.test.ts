import { expect, test } from '@jest/globals';
import { reportDeparture } from '../../../../operator/controllers/garage/node/departure.js';
import { PlanBuilder } from '../../../../operator/sdk/index.js';
import { cluster, node } from '../../../crds/garage/resources.js';

const DRAIN = { 'garage.rajsingh.info/drain': 'true' };
const STUCK = { type: 'StorageDrainReady', status: 'False', message: 'a block is missing' };

function planFor(member: object, annotations = {}) {
  const own = node();
  Object.assign(own.metadata, { uid: 'own', annotations });
  const builder = new PlanBuilder(own, { all: [] });
  const status = { conditions: [STUCK], members: [{ uid: 'own', ...member }] };
  reportDeparture(builder, { ...cluster(), status });
  return builder.build({ gated: false });
}

test.each([
  [{}, {}, []],
  [{}, DRAIN, ['DrainPrepared False Draining']],
  [{ drained: true }, DRAIN, ['DrainPrepared True PreparedForDeletion']],
  [{ cycleMessage: 'why not' }, {}, ['Cycling False CycleBlocked']],
  [{ cyclePhase: 'Provisioning' }, {}, ['Cycling True SiblingProvisioning']],
  [{ cyclePhase: 'Syncing' }, {}, ['Cycling True SiblingSyncing']],
  [{ cyclePhase: 'Draining' }, {}, ['DrainPrepared False Draining', 'Cycling True Draining']],
  [
    { cyclePhase: 'Draining', drained: true },
    {},
    ['DrainPrepared True PreparedForDeletion', 'Cycling False Completed'],
  ],
])('a member %j with the annotations %j has the conditions %j', (member, annotations, expected) => {
  const { conditions, status } = planFor(member, annotations);
  expect(conditions.map((each) => `${each.type} ${each.status} ${each.reason}`)).toEqual(expected);
  expect(status.cyclePhase).toBe(member.cyclePhase);
});

test('a node repeats what its drain waits for', () => {
  expect(planFor({}, DRAIN).conditions[0].message).toContain(STUCK.message);
});
