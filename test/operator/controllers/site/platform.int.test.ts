import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Testing } from 'cdk8s';
import { childrenOf } from '../../../../constructs/child.js';
import { GlanceOperator } from '../../../../constructs/install/operator.js';
import { kinds } from '../../../../crds/kinds.js';
import { siteKind } from '../../../../crds/site/index.js';
import { SERVES_STABLE_POLICIES } from '../../../../tools/cluster/admission-policies.js';
import { scratchFolder } from '../../../../tools/cluster/process.js';
import { freshNamespace, type NamespaceClient, newAccount } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import { type RunningOperator, startOperator } from '../../../support/operator.js';
import { eventsOf, untilGone, untilReason } from '../../../support/resources.js';
import { ID, siteOf } from '../../../support/site.js';

const testWithPolicies = SERVES_STABLE_POLICIES ? test : test.skip;

const RETENTION = 'glance-operator/site-retention';
let folder, kube: NamespaceClient, operator: RunningOperator;

const monitored = (value: boolean) => ({ settings: { monitored: value } });
const metrics = async () =>
  (await fetch(`http://127.0.0.1:${operator.ports.metrics}/metrics`)).text();

beforeAll(async () => {
  folder = scratchFolder();
  kube = await freshNamespace();
  const file = join(folder.path, 'settings.json');
  const settings = {
    kubernetes: { storage_deletion_policy: 'Delete' },
    pages: { disabled_url: 'https://portal.example.org/off' },
    retention: { archive_after_days: 0, delete_after_days: 30 },
  };
  writeFileSync(file, JSON.stringify(settings));
  operator = await startOperator({
    namespace: kube.namespace,
    flags: ['--kinds=site', `--site-settings=${file}`],
  });
});

afterAll(async () => {
  await operator?.stop();
  folder.remove();
});

testWithPolicies(
  'only an administrator of the platform can change monitored, and the metrics name the site',
  async () => {
    const props = {
      image: 'example.org/operator',
      kinds: ['site'],
      watchNamespace: kube.namespace,
    };
    for (const { manifest } of childrenOf(new GlanceOperator(Testing.chart(), 'Operator', props))) {
      if (manifest.kind.startsWith('ValidatingAdmissionPolicy')) await kube.apply(manifest);
    }
    const apiGroup = 'rbac.authorization.k8s.io';
    const owner = (await newAccount(kube, { name: 'owner', clusterRole: null })).client.in(
      kube.namespace,
    );
    await kube.apply({
      apiVersion: `${apiGroup}/v1`,
      kind: 'RoleBinding',
      metadata: { name: 'owner' },
      roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', name: 'owner', namespace: kube.namespace }],
    });
    const refusal = /only the platform's administrators/;
    const site = siteOf({}, { retention_date: '2020-01-01' });
    await eventually(() =>
      expect(owner.apply(siteOf({}, monitored(true)), { dryRun: 'All' })).rejects.toThrow(refusal),
    );
    await owner.apply(site);
    const configure = (client, configuration: object) =>
      client.patch(siteKind, 'docs', { spec: { configuration } });
    await expect(configure(owner, monitored(true))).rejects.toThrow(refusal);
    expect(await metrics()).not.toContain('site_monitored{');

    await configure(kube, monitored(true));
    await configure(owner, { quota: 2 });
    await expect(configure(owner, { settings: null })).rejects.toThrow(refusal);
    const series = `glance_operator_site_monitored{namespace="${kube.namespace}",name="docs",id="${ID}",path="/team/docs/"} 1`;
    await eventually(async () => expect(await metrics()).toContain(series));
  },
);

testWithPolicies(
  'an expired site is archived behind a redirect, and deleted when its period ends',
  async () => {
    await untilReason(kube, siteKind, 'docs', 'PodsReady', 'Archived');
    await untilReason(
      kube,
      siteKind,
      'docs',
      'WithinRetention',
      'Archived',
      /deleted on .*, with its content/,
    );
    expect((await kube.get(kinds.StatefulSet, ID)).spec.replicas).toBe(0);
    expect((await kube.get(kinds.Deployment, `${ID}-disabled`)).status.readyReplicas).toBe(1);
    expect(await kube.find(kinds.PersistentVolumeClaim, ID)).toBeDefined();
    expect((await eventsOf(kube, siteKind, 'docs')).map(({ reason }) => reason)).toContain(
      'RetentionArchived',
    );

    const record = JSON.parse((await kube.get(siteKind, 'docs')).metadata.annotations[RETENTION]);
    const annotations = { [RETENTION]: JSON.stringify({ ...record, untilDeletion: '2020-02-01' }) };
    await kube.patch(siteKind, 'docs', { metadata: { annotations } });
    await untilGone(kube, siteKind, 'docs');
    await untilGone(kube, kinds.PersistentVolumeClaim, ID);
    await eventually(async () => expect(await metrics()).not.toContain('site_monitored{'));
  },
);
