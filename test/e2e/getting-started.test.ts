// Runs the commands of docs/getting-started.md as they are written, with the chart and with the images
// that the Dockerfiles build. It needs the node's images `guide`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { DEFAULT_NAMESPACE } from '../../constructs/install/names.js';
import { DEFAULT_IMAGE } from '../../crds/garage/identity.js';
import { inCheckout } from '../../tools/checkout.js';
import { optionalCrds, ownCrds } from '../../tools/cluster/manifests.js';
import { CONTAINERD_SOCKET, tagImage } from '../../tools/node/containerd.js';
import { run } from '../../tools/setup/step.js';
import { installCrds, removeCrds } from './support/crds.js';
import { GARAGE_IMAGE } from './support/garage.js';

const CRDS = [...ownCrds(), ...optionalCrds('services')];

/**
 * The node has no Docker and no registry, so buildah has built the images and they are loaded already.
 * This stand-in checks that the guide's Dockerfiles and names are those.
 */
const DOCKER = `docker() {
  case $1 in
    build) test -f "\${5:-Dockerfile}" ;;
    push) ctr --address ${CONTAINERD_SOCKET} -n k8s.io images ls -q | grep -Fx "$2" ;;
  esac
}`;

const REPORT = `kubectl get pods --all-namespaces
  kubectl -n openstack get keystone,garagecluster,garagebucket,garagekey,glance -o yaml | grep message:
  kubectl -n ${DEFAULT_NAMESPACE} logs -l app.kubernetes.io/name=glance-operator --tail=15`;

Object.assign(globalThis, { namespaceUnderTest: 'openstack' });

const removeOperatorsNamespace = () =>
  run('kubectl', ['delete', 'namespace', DEFAULT_NAMESPACE, '--ignore-not-found']);

// The guide starts from an empty cluster, and the node comes with our CRDs.
beforeAll(async () => {
  await tagImage(GARAGE_IMAGE, `docker.io/${DEFAULT_IMAGE.repository}:${DEFAULT_IMAGE.tag}`);
  await removeOperatorsNamespace();
  await removeCrds(CRDS);
});

// Helm's CRDs name a conversion webhook and a release that the other files know nothing of.
afterAll(async () => {
  await removeOperatorsNamespace();
  await removeCrds(CRDS);
  await installCrds(CRDS);
});

test('the guide leads from an empty cluster to an image, and cleans up', async () => {
  const guide = readFileSync(inCheckout('docs/getting-started.md'), 'utf8');
  const commands = [...guide.matchAll(/^```sh\n([^]*?)^```$/gm)].map(([, block]) => block);
  const script = [DOCKER, `trap 'test $? = 0 || sh -c "$REPORT"' EXIT`, ...commands].join('\n');
  const shell = spawn('sh', ['-e', '-c', script], {
    cwd: inCheckout(),
    env: { ...process.env, REPORT },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let output = '';
  shell.stdout.on('data', (chunk) => {
    output += chunk;
    process.stderr.write(chunk);
  });
  expect(await once(shell, 'close')).toEqual([0, null]);
  expect(output).toMatch(/^glance +True /m);
  expect(output).toMatch(/\| first +\| active +\|/);
});
