import { expect, test } from '@jest/globals';
import { kinds } from '../../../crds/kinds.js';
import { merge } from '../../golden/cases.js';
import { freshNamespace } from '../../support/cluster.js';
import { eventually } from '../../support/eventually.js';
import { describeWithShared } from '../../support/shared.js';
import { GATEWAY, MANAGED, NETWORK_POLICY, render, TLS, UWSGI } from './render.js';

const EVERYTHING = {
  ...NETWORK_POLICY,
  database: { tls: TLS },
  imageCache: {},
  caBundleSecretRef: { name: 'ca' },
  autoscaling: { maxReplicas: 5, targetCPUUtilization: 70 },
  dbPurge: { schedule: 'CRON_TZ=Europe/Berlin @daily' },
};

const STRICT = { dryRun: 'All', fieldValidation: 'Strict' };

/** The API server must accept each child, and hand back every field as it was sent. */
async function expectKept(kube, children) {
  for (const { manifest } of children) {
    const sent = merge(manifest, { metadata: { namespace: kube.namespace } });
    expect(await kube.apply(sent, STRICT)).toMatchObject(sent);
  }
}

test.each([
  ['eventlet', EVERYTHING],
  ['uWSGI with an assigned user', { ...EVERYTHING, ...UWSGI, deployment: { assignedUser: true } }],
])(
  '%s: the children are valid, and every pod is restricted and states its resources',
  async (_, spec) => {
    const kube = await freshNamespace();
    const { children, pods } = render(spec);
    await expectKept(kube, children);

    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await kube.patch(kinds.Namespace, kube.namespace, { metadata: { labels } });
    const pod = (name, podSpec) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name },
      spec: podSpec,
    });
    const unrestricted = pod('plain', { containers: [{ name: 'a', image: 'a' }] });
    await eventually(() =>
      expect(kube.create(unrestricted, STRICT)).rejects.toThrow('PodSecurity'),
    );
    for (const [name, template] of Object.entries(pods)) {
      await kube.create(pod(name, template.spec), STRICT);
      for (const { resources } of template.spec.containers) {
        const some = expect.any(String);
        expect(resources).toMatchObject({
          requests: { cpu: some, memory: some },
          limits: { memory: some },
        });
      }
    }
  },
);

describeWithShared('neighbour-crds', "the neighbours' real schemas", () => {
  test('accept the MariaDB objects and the route', async () => {
    const { glance, children } = render({
      ...MANAGED,
      ...merge(GATEWAY, { gateway: { parentRef: { sectionName: 'https' } } }),
    });
    expect([glance.database.grant, glance.route]).not.toContain(undefined);
    await expectKept(await freshNamespace(), children);
  });
});
