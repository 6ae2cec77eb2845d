// No operator runs here, so the ControlPlane's credential is never found ready, and no Keystone is called.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { optionalCrds } from '../../../../tools/cluster/manifests.js';
import { merge } from '../../../golden/cases.js';
import { freshNamespace, ownCrds, startLocalCluster } from '../../../support/cluster.js';
import { runDiff } from '../../../support/diff.js';

let cluster, tenant, platform;

const apiVersion = 'c5c3.io/v1alpha1';
const diff = (...objects) =>
  runDiff(cluster.kubeconfig, tenant.namespace, objects, ['--kinds=catalog']);

const controlPlane = (more = {}) => ({
  apiVersion,
  kind: 'ControlPlane',
  metadata: { name: 'cloud' },
  spec: {
    korc: { adminCredential: { cloudCredentialsRef: { secretName: 'admin' } } },
    namespaceAssignments: [{ namespace: tenant.namespace, allowCatalogEntries: true }],
    ...more,
  },
});

const entry = (name, namespace) => ({
  apiVersion,
  kind: 'KeystoneCatalogEntry',
  metadata: { name },
  spec: {
    controlPlaneRef: { name: 'cloud', namespace },
    serviceType: name,
    endpoints: [{ interface: 'public', url: `https://${name}.example.test` }],
  },
});

beforeAll(async () => {
  cluster = await startLocalCluster({ crds: [...ownCrds(), ...optionalCrds('catalog')] });
  [tenant, platform] = [await freshNamespace(cluster), await freshNamespace(cluster)];
  await platform.apply(controlPlane());
  await tenant.apply(entry('image', platform.namespace));
});
afterAll(() => cluster?.stop());

test('an unedited entry whose ControlPlane is elsewhere does not disturb an edit beside it', async () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'unrelated' } };
  await tenant.apply(secret);
  expect(await diff(secret)).toEqual({ code: 0, output: '' });
});

test("an edited entry finds its ControlPlane, whatever that namespace's own entries refer to", async () => {
  await platform.apply(entry('volume', 'a-third-namespace'));
  const { output } = await diff(
    merge(entry('image', platform.namespace), {
      spec: { endpoints: [{ interface: 'public', url: 'https://new.example.test' }] },
    }),
  );
  expect(output).toMatch(/AdminCredentialReady of ControlPlane .* is not True/);
  expect(output).not.toMatch(/does not exist|not among those watched/);
});
