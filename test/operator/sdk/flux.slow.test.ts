import { execFileSync } from 'node:child_process';
import { beforeAll, expect, test } from '@jest/globals';
import { inCheckout } from '../../../tools/checkout.js';
import { buildWithPulumisModules } from '../../../tools/setup/pulumi.js';
import { STATES } from './statuses.js';

let kstatus: string;

beforeAll(async () => {
  kstatus = await buildWithPulumisModules('kstatus', inCheckout('test/support/kstatus/main.go'));
});

test.each([
  ['unseen', /^InProgress/],
  ['waiting', /^InProgress: Pods: no pod is ready$/],
  ['ready', /^Current/],
  ['edited', /^InProgress/],
  ['stalled', /^Failed: Pods: pod a crashed$/],
  ['stalledAndEdited', /^InProgress/],
  ['recovered', /^Current/],
  ['paused', /^Current/],
  ['deleted', /^Terminating/],
])("Flux's kstatus reads a resource that is %s as %s", (state, expected) => {
  const input = JSON.stringify(STATES[state]);
  expect(execFileSync(kstatus, { input, encoding: 'utf8' })).toMatch(expected);
});
