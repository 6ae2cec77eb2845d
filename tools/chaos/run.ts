/**
 * Takes a Glance through `steps.ts` once without faults, and keeps a snapshot of the cluster after
 * each step. It then repeats the steps while it injects faults, and requires the cluster to
 * converge on the same snapshots.
 */
import { ok } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { kinds } from '../../crds/kinds.js';
import type { KubeObject, Resource } from '../../crds/object.js';
import type { Client } from '../cluster/client.js';
import type { LocalCluster } from '../cluster/local-cluster.js';
import { eventually } from '../harness/eventually.js';
import { GLANCE, conditionsAreTrue, stateOf } from '../harness/glance.js';
import { OperatorProcess } from '../harness/operator.js';
import { FAULTS, type FaultContext } from './faults.js';
import { deleteLeakedReplicaSets } from './garbage-collector.js';
import { InvariantChecker } from './invariants.js';
import { lifecycleSteps, type Step } from './steps.js';
import { assertSameSnapshot, type Snapshot, snapshotOf } from './snapshot.js';

const NAMESPACE = 'chaos';
const MAX_FAULTS_PER_STEP = 4;
const MAX_PAUSE_MS = 700;
const CONVERGENCE = { timeout: 240_000 };

interface PlannedFault {
  readonly name: keyof typeof FAULTS;
  readonly pauseMs: number;
  readonly choice: number;
}

const plannedFault = fc.noBias(
  fc.record<PlannedFault>({
    name: fc.constantFrom(...(Object.keys(FAULTS) as PlannedFault['name'][])),
    pauseMs: fc.nat(MAX_PAUSE_MS),
    choice: fc.nat(),
  }),
);

export class ChaosRun implements FaultContext {
  readonly kube: Client;
  readonly invariants: InvariantChecker;
  readonly oldStates: KubeObject[] = [];
  readonly faultCounts = new Map<string, number>();
  readonly #stopped = new AbortController();
  #operator?: OperatorProcess;

  constructor(readonly cluster: LocalCluster) {
    this.kube = cluster.client.in(NAMESPACE);
    this.invariants = new InvariantChecker(this.kube, this.#stopped.signal);
  }

  get operator(): OperatorProcess {
    ok(this.#operator, 'the operator has not been started');
    return this.#operator;
  }

  async restartOperator(whileDown?: () => Promise<unknown>): Promise<void> {
    ok(this.#operator?.running ?? true, 'the operator ended by itself');
    await this.#operator?.stop('SIGKILL');
    await whileDown?.();
    this.#operator = await OperatorProcess.start({
      kubeconfig: this.cluster.kubeconfig,
      namespace: NAMESPACE,
      confined: false,
    });
  }

  async execute(faults: number, seed: number): Promise<void> {
    await this.#prepare();
    const steps = lifecycleSteps();
    const expected = new Map<Step, Snapshot>();
    for (const step of steps) {
      console.log(`${step.name}, without faults`);
      await step.apply(this.kube);
      expected.set(step, await this.#untilConverged(step));
    }

    // A fault that finds no target does not count, so many more are planned than are needed.
    const planned = fc.sample(plannedFault, { seed, numRuns: faults * 20 });
    const perStep = Math.min(Math.ceil(faults / steps.length), MAX_FAULTS_PER_STEP);
    for (let injected = 0; injected < faults;) {
      this.invariants.forgetJobs();
      for (const step of steps) {
        console.log(step.name);
        await eventually(() => step.apply(this.kube));
        for (const goal = Math.min(injected + perStep, faults); injected < goal; injected++) {
          console.log(`  ${injected + 1}. ${await this.#injectNextFault(planned)}`);
        }
        await this.#untilConverged(step, expected.get(step));
      }
    }
  }

  /** Stops the operator, and fails if one of its processes outlives it. */
  async stop(): Promise<void> {
    this.#stopped.abort();
    await this.#operator?.stop();
  }

  async #prepare(): Promise<void> {
    await this.kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
    const { apiVersion, kind } = kinds.MariaDB;
    const mariaDb = { apiVersion, kind, metadata: { name: 'mariadb' }, spec: {} };
    await this.kube.create(mariaDb);
    await this.restartOperator();
  }

  /** Tries the planned faults in turn until one finds a target, and returns its name. */
  async #injectNextFault(planned: PlannedFault[]): Promise<string> {
    for (let next = planned.shift(); next; next = planned.shift()) {
      const { name, pauseMs, choice } = next;
      await sleep(pauseMs);
      const state = await stateOf(this.kube);
      if (state) this.oldStates.push(state);
      if (!(await FAULTS[name](this, choice))) continue;
      this.faultCounts.set(name, (this.faultCounts.get(name) ?? 0) + 1);
      return name;
    }
    throw new Error('Too many faults found nothing to hit.');
  }

  async #untilConverged(step: Step, expected?: Snapshot): Promise<Snapshot> {
    const snapshot = await eventually(async () => {
      ok(this.operator.running, 'the operator ended by itself');
      await deleteLeakedReplicaSets(this.kube);
      const glance = await this.kube.find<Resource>(GLANCE, 'glance');
      const done = glance
        ? !step.deletes && conditionsAreTrue(glance, 'Ready', 'Reconciled')
        : step.deletes;
      ok(
        done,
        `not converged: ${JSON.stringify(glance?.status?.conditions?.filter((c) => c.status !== 'True'))}`,
      );
      await this.operator.idle();
      const actual = await snapshotOf(this.kube);
      ok(!step.deletes || Object.keys(actual.children).length === 0, 'children are left');
      if (expected) assertSameSnapshot(actual, expected);
      return actual;
    }, CONVERGENCE);
    if (step.upgradesTo) await this.invariants.checkPhases(step.upgradesTo);
    await this.invariants.checkData(!step.deletes);
    return snapshot;
  }
}
