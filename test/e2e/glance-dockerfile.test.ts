// Needs the node's images `guide`, among which is the one that Dockerfile.glance builds.
import { expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { DEFAULT_RELEASE } from '../../tools/images/glance.js';
import { run } from '../../tools/setup/step.js';
import { soon, useNamespace } from './support/namespace.js';

const kube = useNamespace({ operator: false, podSecurity: 'baseline' });

// A driver imports without its library and sets the name to None, so the names are what is checked.
const DRIVERS = `
import lhafile
from glance_store._drivers import filesystem, http, rbd, s3
from glance_store._drivers.swift import store as swift
print(*(library.__name__ for library in (s3.boto_session, rbd.rados, rbd.rbd, swift.swiftclient)))`;

test("it has every store's driver, and the programs of the optional features", async () => {
  const script = `python3 -c "$0" && qemu-img --version && uwsgi --help | grep -e --https-socket && id -u`;
  const container = {
    name: 'glance',
    image: `registry.example.com/glance:${DEFAULT_RELEASE}`,
    command: ['sh', '-c', script, DRIVERS],
    resources: { requests: { cpu: '10m' }, limits: { memory: '512Mi' } },
    securityContext: { readOnlyRootFilesystem: true },
  };
  const spec = { restartPolicy: 'Never', containers: [container] };
  await soon(() => kube.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'it' }, spec }));
  await soon(async () => /Succeeded|Failed/.test((await kube.get(kinds.Pod, 'it')).status.phase));
  expect(await run('kubectl', ['-n', kube.namespace, 'logs', 'it'])).toMatch(
    /boto3.session rados rbd swiftclient\nqemu-img version[^]*https-socket[^]*\n42424\n$/,
  );
});
