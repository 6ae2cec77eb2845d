import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { cronProblem } from '../../crds/values/cron.js';
import { inCheckout } from '../../tools/checkout.js';
import { KUBERNETES_TYPES, readKubernetesTypes } from '../../tools/generate/kubernetes-types.js';
import { freshNamespace, sharedCluster } from '../support/cluster.js';
import { BAD_SCHEDULES, GOOD_SCHEDULES } from './schedules.js';

const SOURCE_VERSION = '1.34';

test(`the embedded types are those of Kubernetes ${SOURCE_VERSION}`, async () => {
  const { client } = sharedCluster();
  const { major, minor } = await client.request('GET', '/version');
  const [committed, live] = [
    readFileSync(inCheckout(KUBERNETES_TYPES), 'utf8'),
    await readKubernetesTypes(client),
  ];
  // An API server from PATH may be another version, with more or fewer fields.
  const compared = (source) =>
    `${major}.${minor}` === SOURCE_VERSION ? source : source.match(/const Affinity[^;]*/)[0];
  expect(compared(committed)).toBe(compared(live));
});

test('a schedule passes our grammar exactly when a CronJob takes it', async () => {
  const kube = await freshNamespace();
  const pod = { restartPolicy: 'Never', containers: [{ name: 'c', image: 'c' }] };
  for (const schedule of [...GOOD_SCHEDULES, ...BAD_SCHEDULES.map(([text]) => text)]) {
    const spec = { schedule, jobTemplate: { spec: { template: { spec: pod } } } };
    const taken = await kube
      .create(
        { apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name: 'c' }, spec },
        { dryRun: 'All' },
      )
      .then(
        () => true,
        () => false,
      );
    expect([schedule, cronProblem(schedule) === undefined]).toEqual([schedule, taken]);
  }
});
