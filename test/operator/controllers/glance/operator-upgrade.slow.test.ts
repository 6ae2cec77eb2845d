// The last release's own operator makes the objects and the state that this one then takes over.
// With RECORD_LAST_RELEASE=1, they are also recorded for recorded-state.int.test.ts.
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { kinds } from '../../../../crds/kinds.js';
import { recordRequests } from '../../../support/audit.js';
import { freshNamespace, steerPods } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import {
  applyAll,
  CREDENTIALS,
  edit,
  labelsOf,
  managed,
  mounted,
  podsOf,
  release,
  rollouts,
  secretOf,
  secretsOf,
  submit,
  until,
  untilReady,
} from '../../../support/glance.js';
import { buildLastRelease, describeWithLastRelease } from '../../../support/last-release.js';
import { applyMariaDb } from '../../../support/mariadb.js';
import { startOperator } from '../../../support/operator.js';
import { recordNamespace } from '../../../support/recorded-release.js';

const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
const SECRET = { name: 'tls' };

/** One has most features, one is in the middle of a release upgrade, and one has a held edit. */
const SPECS = {
  full: {
    ...managed('full', {
      tls: { mode: 'verify-full', caBundleSecretRef: SECRET, clientCertSecretRef: SECRET },
    }),
    caBundleSecretRef: SECRET,
    imageCache: {},
    networkPolicy: { ingress: [{ namespaceSelector: {} }] },
  },
  upgrading: {},
  held: {},
};
const NAMES = Object.keys(SPECS);

describeWithLastRelease('upgrading the operator', () => {
  const folder = mkdtempSync(join(tmpdir(), 'last-release-'));
  let kube, operator, requests, before, oldBackends;
  const counts = () => Promise.all(NAMES.map((name) => rollouts(kube, name)));
  const newRollouts = async () => (await counts()).map((count, index) => count - before[index]);
  const newMigrations = async () =>
    (await requests.writes({ namespace: kube.namespace, resource: 'jobs', code: 201 }))
      .map(({ name }) => name)
      .filter((name) => !/-(check|rotation)$/.test(name));

  beforeAll(async () => {
    kube = await freshNamespace();
    const cli = await buildLastRelease(folder);
    operator = await startOperator({ cli, namespace: kube.namespace });
    await applyMariaDb(kube);
    await kube.apply(secretOf('tls', { 'ca.crt': 'a', 'tls.crt': 'b', 'tls.key': 'c' }));
    for (const name of NAMES) await submit(kube, name, SPECS[name]);
    for (const name of NAMES) await untilReady(kube, name);

    await steerPods(kube, { behaviour: 'hold', labels: labelsOf('upgrading', 'db-migrate') });
    await edit(kube, release('2026.1'), 'upgrading');
    await kube.delete(kinds.Secret, 'held-in-s3');
    await until(kube, 'BackendsReady', 'NoDefaultBackend', undefined, 'held');
    await eventually(async () =>
      expect(await podsOf(kube, 'upgrading', 'db-migrate')).toHaveLength(1),
    );
    // The last release goes on writing through the Service that includes the replicas.
    await applyMariaDb(kube, { spec: { galera: { enabled: true } } });
    await operator.idle();
    await operator.stop();
    if (process.env.RECORD_LAST_RELEASE) await recordNamespace(kube);

    before = await counts();
    oldBackends = await Promise.all(
      NAMES.map(async (name) => (await mounted(kube, name)).backends),
    );
    requests = recordRequests();
    operator = await startOperator({ namespace: kube.namespace });
  });

  afterAll(async () => {
    await operator?.stop();
    rmSync(folder, { recursive: true });
  });

  test('rolls an installed Glance once, and leaves the pods and Jobs of the waiting ones', async () => {
    await eventually(async () => expect((await newRollouts())[0]).toBe(1));
    await untilReady(kube, 'full');
    await operator.idle();
    expect([await newRollouts(), await newMigrations()]).toEqual([[1, 0, 0], []]);
    const { data } = await kube.get(kinds.Secret, 'full-db-connection');
    expect(atob(data.connection)).toContain('@mariadb-primary.');
    await kube.get(kinds.Secret, oldBackends[2]);
  });

  test('finishes what was under way, with one rollout each and no migration run twice', async () => {
    await steerPods(kube);
    await applyAll(kube, secretsOf('held'));
    for (const name of NAMES) await untilReady(kube, name);
    await operator.idle();
    expect(await newRollouts()).toEqual([1, 1, 1]);
    expect(await newMigrations()).toEqual(['upgrading-db-contract', 'upgrading-db-sync']);
  });

  test('leaves no plain hash of a credential in any object', async () => {
    const sha256 = (text) => createHash('sha256').update(text).digest('hex');
    const where = [
      kinds.Deployment,
      REPLICA_SET,
      kinds.Pod,
      kinds.Job,
      kinds.CronJob,
      kinds.Secret,
    ];
    await eventually(async () => {
      const objects = JSON.stringify(await Promise.all(where.map((kind) => kube.list(kind))));
      const hashes = [sha256(CREDENTIALS.service), ...oldBackends];
      expect(hashes.filter((hash) => objects.includes(hash))).toEqual([]);
      expect(objects.match(/db-connection-hash":"[0-9a-f]{64}"/g)).toBeNull();
    });
  });

  test('keeps a history of rollouts again from the next edit on', async () => {
    await edit(kube, { region: 'two' }, 'held');
    await untilReady(kube, 'held');
    expect((await kube.get(kinds.Deployment, 'held')).spec.revisionHistoryLimit).toBe(10);
  });
});
