/**
 * Kills the operator in every phase of a Garage operation. Some phases last only one pass, so an
 * admission policy keeps the status in each phase until the test has killed the operator there.
 */
import { afterAll, beforeAll } from '@jest/globals';
import { CLUSTER, GROUP } from '../../../crds/garage/index.js';
import { selectorOf } from '../../support/faults.js';
import { soon } from './namespace.js';

const KILLED_IN = 'example.test/killed-in';

function phasesOf({ storageDrain, factorMigration, members = [] }): string {
  const cycle = members.map(({ cyclePhase = '' }) => cyclePhase).join('');
  return [cycle, storageDrain?.phase ?? '', factorMigration?.phase ?? ''].join('/');
}

/** The same as {@link phasesOf}, in CEL. */
function phasesIn(object: string): string {
  const cycle = `${object}.?status.?members.orValue([]).map(m, m.?cyclePhase.orValue('')).join('')`;
  const phaseOf = (field: string) => `${object}.?status.?${field}.?phase.orValue('')`;
  return `(${[cycle, phaseOf('storageDrain'), phaseOf('factorMigration')].join(" + '/' + ")})`;
}

export function useKillsInEachPhase(kube) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = { name: `${kube.namespace}-phases` };
  const policy = { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata };
  const binding = { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata };
  const setKilledIn = (phases: string | null) =>
    kube.patch(CLUSTER, 'garage', { metadata: { annotations: { [KILLED_IN]: phases } } });

  beforeAll(async () => {
    const rule = {
      apiGroups: [GROUP],
      apiVersions: ['*'],
      resources: ['garageclusters/status'],
      operations: ['UPDATE'],
    };
    const before = phasesIn('oldObject');
    const killedIn = `oldObject.metadata.?annotations[?'${KILLED_IN}'].orValue(${before})`;
    await kube.apply({
      ...policy,
      spec: {
        matchConstraints: { resourceRules: [rule], namespaceSelector: selectorOf(kube) },
        validations: [
          { expression: `${before} == ${phasesIn('object')} || ${before} == ${killedIn}` },
        ],
      },
    });
    await kube.apply({
      ...binding,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    });
  });
  afterAll(() => Promise.all([binding, policy].map((kind) => kube.delete(kind, metadata.name))));

  /**
   * Returns the phases in which the operator was killed between `start` and `isDone`, each as
   * `cycle/drain/migration`. `whileDead` runs before the operator is started again.
   */
  return async function killInEachPhase({ start, isDone, whileDead = undefined }) {
    const read = async () => (await kube.get(CLUSTER, 'garage')).status;
    const killedIn = [phasesOf(await read())];
    await setKilledIn(killedIn[0]);
    try {
      await start();
      for (;;) {
        const status = await soon(async () => {
          const current = await read();
          if (phasesOf(current) !== killedIn.at(-1) || isDone(current)) return current;
          const waiting = current.conditions.filter((each) => each.status === 'False');
          throw new Error(
            `still in ${killedIn.at(-1)}: ${waiting.map(({ message }) => message).join('\n')}`,
          );
        }, 1_500_000);
        if (isDone(status)) return killedIn.slice(1);
        killedIn.push(phasesOf(status));
        await kube.killOperator(async () => {
          await whileDead?.(status);
          await setKilledIn(killedIn.at(-1));
        });
      }
    } finally {
      await setKilledIn(null);
    }
  };
}
