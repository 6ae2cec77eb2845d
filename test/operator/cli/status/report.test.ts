import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { ADVICE } from '../../../../operator/cli/glance/status/advice.js';
import { describeGlance, isReady } from '../../../../operator/cli/glance/status/report.js';
import { inCheckout } from '../../../../tools/checkout.js';
import { backendOf, glanceOf } from '../../../../tools/harness/glance.js';

const condition = (type, status, reason, message = '') => ({
  type,
  status,
  reason,
  message,
  observedGeneration: 2,
  lastTransitionTime: '2030-01-01T11:55:00Z',
});

const READY = [condition('Ready', 'True', 'AllReady', 'every condition holds')];

function failing(summary: string, type: string, reason: string, summaryReason = reason) {
  return [
    condition(summary, 'True', summaryReason, `${type}: the cause`),
    condition('Ready', 'False', 'NotAllReady', `${type}: the cause`),
    condition(type, 'False', reason, 'the cause'),
  ];
}

function observed(status: object, metadata = {}, others = {}) {
  const glance = glanceOf('glance', {}, { namespace: 'openstack', generation: 2, ...metadata });
  return {
    now: new Date('2030-01-01T12:00:00Z'),
    glance: { ...glance, status: { observedGeneration: 2, ...status } },
    ...{ backends: [], children: [], pods: [], events: [], failures: [], ...others },
  };
}

test.each([
  [
    'a Ready Glance',
    { conditions: READY },
    {},
    true,
    /Ready for 5m[^]*Next: There is nothing to do/,
  ],
  [
    'one that was Ready before its latest edit',
    { conditions: READY },
    { generation: 3 },
    false,
    /has not seen yet[^]*Next: .*check that the operator runs/,
  ],
  ['one that no operator has seen', { observedGeneration: -1 }, {}, false, /the operator runs/],
  [
    'a paused one',
    { conditions: READY },
    { annotations: { 'glance-operator/paused': 'true' } },
    true,
    /kubectl -n openstack annotate glance glance glance-operator\/paused-$/,
  ],
  [
    'one whose deletion nobody finishes',
    { conditions: READY },
    { deletionTimestamp: '2030-01-01T11:00:00Z' },
    false,
    /is being deleted[^]*the operator runs/,
  ],
  [
    'a wait',
    { conditions: failing('Reconciling', 'SecretsReady', 'WaitingForDBCredentials') },
    {},
    false,
    /Cause: SecretsReady: the cause\nNext: Supply or correct the Secret/,
  ],
  [
    "a fault, whose advice wins over that of the condition's own reason",
    { conditions: failing('Stalled', 'DeploymentReady', 'WaitingForDeployment', 'OutOfMemory') },
    {},
    false,
    /Stalled for 5m: OutOfMemory[^]*Next: Raise the memory limit/,
  ],
  [
    'an upgrade',
    {
      conditions: READY,
      installedRelease: '2025.2',
      targetRelease: '2026.1',
      upgradePhase: 'Expanding',
    },
    {},
    true,
    /Release: +2025.2, upgrading to 2026.1 \(Expanding\)/,
  ],
])('describes %s', (_, status, metadata, ready, expected) => {
  const state = observed(status, metadata);
  expect(describeGlance(state)).toMatch(expected);
  expect(isReady(state.glance)).toBe(ready);
});

test('lists a store that holds images and has no backend, and says to restore it', () => {
  const stores = [
    { id: 'glance-store', images: 12, bytes: 3 * 2 ** 30 },
    { id: 'old', images: 2, bytes: 512 },
  ];
  const backend = { ...backendOf(), status: { conditions: READY } };
  const usage = { stores, imagesWithoutStore: 2 };
  const text = describeGlance(observed({ conditions: READY, usage }, {}, { backends: [backend] }));
  expect(text).toMatch(/glance-store \(default\) +S3 +glance-store +12 +3.0 GiB +Ready/);
  expect(text).toMatch(/old +- +- +2 +512 B +has no GlanceBackend/);
  expect(text).toContain('Next: Restore the missing GlanceBackends');
});

test("a message cannot move the terminal's cursor", () => {
  const conditions = [...READY, condition('Other', 'False', 'Any', 'a\u001b[2Jb\nc')];
  expect(describeGlance(observed({ conditions }))).toContain('a\\u001b[2Jb\\nc');
});

test('there is advice for every reason that the manual lists for a Glance, and for no other', () => {
  const page = readFileSync(inCheckout('docs/conditions.md'), 'utf8');
  const glancePart = page.slice(page.indexOf('## Reconciled'), page.indexOf('## GlanceBackend'));
  const listed = glancePart
    .split('\n')
    .filter((line) => line.startsWith('| `') && !line.includes('(True)'))
    .flatMap((line) => line.split('|')[1].match(/\w+/g))
    .filter((reason) => reason !== 'Paused');
  expect([...ADVICE.keys()].sort()).toEqual([...new Set(listed)].sort());
});
