import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../harness/eventually.js';
import { edit, GLANCE, submit } from '../harness/glance.js';
import { megabytesOf } from '../harness/process-tree.js';
import type { BenchContext } from './context.js';
import { newTenant, type Tenant, untilReadyAndIdle } from './tenant.js';
import { LONG_WAIT } from './timing.js';

const RUNS = 1000;
/**
 * The operator ends its spare run and its extra workers within a minute. V8 may wait 100 s after
 * its last collection before it returns an idle heap's free pages, which would look like a leak.
 */
const QUIET_MS = 180_000;

/** Measures the idle memory of an operator that has done much work, since a leak would show there. */
export async function measureLongevity({ cluster, report }: BenchContext): Promise<void> {
  const tenant = await newTenant(cluster);
  const { kube, operator } = tenant;
  await submit(kube);
  await untilReadyAndIdle(tenant);
  for (let runs = operator.runs().length; runs < RUNS; runs = operator.runs().length) {
    await edit(kube, { dbPurge: { retentionDays: 100 + runs } });
    await eventually(() => operator.runs().length > runs, LONG_WAIT);
  }
  await sleep(QUIET_MS);
  const samples = [megabytesOf(operator.processes())];
  const started = [await processesStartedByIdlePass(tenant)];
  await operator.stop();
  report({ work: 'Idle memory after 1,000 runs', samples, unit: 'MB', target: { limit: 200 } });
  report({
    work: 'Processes started by an idle pass',
    samples: started,
    unit: 'processes',
    target: { limit: 0 },
  });
}

/** A new annotation makes the operator plan the Glance again, and changes none of its children. */
async function processesStartedByIdlePass({ kube, operator }: Tenant): Promise<number> {
  const passes = () => operator.metric('pass_duration_seconds_count', { kind: GLANCE.kind });
  const [passesBefore, runsBefore] = [await passes(), operator.runs().length];
  const known = new Set(operator.processes().map(({ pid }) => pid));
  await kube.patch(GLANCE, 'glance', { metadata: { annotations: { 'example.test/note': 'new' } } });
  await eventually(async () => (await passes()) > passesBefore);
  await operator.idle();
  const started = operator.processes().filter(({ pid }) => !known.has(pid));
  return started.length + operator.runs().length - runsBefore;
}
