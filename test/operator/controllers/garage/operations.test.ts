import { expect, test } from '@jest/globals';
import { CLUSTER, GROUP } from '../../../../crds/garage/index.js';
import { NODE_OPERATIONS } from '../../../../operator/controllers/garage/operations/nodes.js';
import { planOperations } from '../../../../operator/controllers/garage/operations/plan.js';
import {
  isDeclared,
  OPERATIONS_ANNOTATION,
} from '../../../../operator/controllers/garage/operations/records.js';
import { PlanBuilder } from '../../../../operator/sdk/index.js';
import { planAfter, plannedCondition } from './cluster-fixture.js';

const KEY = `${GROUP}/trigger-repair`;
const STARTED = { type: 'Repair:Tables', value: 'Tables', startedAt: '2030-01-01T00:00:00.000Z' };
const DONE = new Map([
  ['run trigger-repair', { value: { outcome: 'Succeeded', message: 'done' } }],
]);

function planFor(annotations: object, record?: object, results = new Map(), status = {}) {
  const records = JSON.stringify({ 'trigger-repair': record });
  const metadata = { annotations: { ...annotations, [OPERATIONS_ANNOTATION]: records } };
  const builder = new PlanBuilder({ metadata, status }, { all: [] });
  const context = { kind: CLUSTER, operations: NODE_OPERATIONS, target: { api: {} }, results };
  planOperations(builder, { ...context, now: new Date() });
  return builder.build({ gated: false });
}

test('of several requests one runs at a time, and the value false is none', () => {
  const ids = (snapshot: string) =>
    planFor({ [KEY]: 'Tables', [`${GROUP}/trigger-snapshot`]: snapshot }).actions.map(
      ({ id }) => id,
    );
  expect([ids('true'), ids('false')]).toEqual([['run trigger-snapshot'], ['run trigger-repair']]);
});

test('allow-missing-data without its operation runs nothing, and is reported', () => {
  const plan = planAfter(({ resource }) => {
    resource.metadata.annotations = { [`${GROUP}/allow-missing-data`]: 'true' };
  });
  expect(plan.actions).toEqual([]);
  expect(plannedCondition(plan, 'OperationPending')).toMatchObject({
    status: 'True',
    message: expect.stringContaining(`will apply to the next ${GROUP}/skip-dead-nodes`),
  });
});

test('a request and its record are removed in one write', () => {
  expect(planFor({ [KEY]: 'Tables' }, STARTED, DONE)).toMatchObject({
    actions: [],
    annotations: { [KEY]: null, [OPERATIONS_ANNOTATION]: null },
    status: { lastOperation: { succeeded: true, triggeredAt: STARTED.startedAt } },
  });
});

test('a new value that is set while the old one runs is not removed with it', () => {
  const plan = planFor({ [KEY]: 'Blocks' }, STARTED, DONE);
  expect(plan.annotations).toEqual({ [OPERATIONS_ANNOTATION]: null });
  expect(plan.status.lastOperation.type).toBe('Repair:Tables');
});

test('a result that was stored just before a restart is neither replaced nor announced again', () => {
  const lastOperation = { type: STARTED.type, triggeredAt: STARTED.startedAt, succeeded: true };
  const plan = planFor({ [KEY]: 'Tables' }, STARTED, new Map(), { lastOperation });
  expect([plan.status, plan.events, plan.annotations[KEY]]).toEqual([{}, [], null]);
});

const owning = (manager: string, operation: string) => ({
  managedFields: [
    { manager, operation, fieldsV1: { 'f:metadata': { 'f:annotations': { [`f:${KEY}`]: {} } } } },
  ],
});
const lastApplied = (annotations: object) => ({
  annotations: {
    'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({
      metadata: { annotations },
    }),
  },
});

test.each([
  ['Flux', true, owning('kustomize-controller', 'Apply')],
  ['Helm', true, owning('helm', 'Update')],
  ['Argo CD', true, owning('argocd-controller', 'Update')],
  ['kubectl apply', true, lastApplied({ [KEY]: 'Tables' })],
  ['kubectl annotate', false, { ...owning('kubectl-annotate', 'Update'), ...lastApplied({}) }],
])('whether an annotation from %s is declared: %s', (_tool, declared, metadata) => {
  expect(isDeclared({ metadata }, KEY)).toBe(declared);
});
