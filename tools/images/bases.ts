/**
 * Builds stand-ins for the public images that the Dockerfiles start from, for a machine that can pull
 * none. They are a minimal Debian 12 with apt, and conda-forge's Node 24.
 */
import { cp, mkdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buildImage } from './image.js';
import { debianLayer, filesLayer } from './layers.js';
import { node, nodeLayer } from './operator.js';

const PATH = '/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** These variables make npm, pip and uv trust what this machine trusts, such as a company's proxy. */
const TRUST = ['NODE_EXTRA_CA_CERTS', 'PIP_CERT', 'SSL_CERT_FILE'];
const CA_BUNDLE = '/etc/ssl/certs/ca-certificates.crt';
const MOUNTED_BUNDLE = '/run/ca-certificates.crt';

/** Returns the flags with which `buildah build` starts from the stand-ins. */
export async function standInBaseFlags(): Promise<string[]> {
  const user = { name: 'node', id: 1000 };
  const debian = await debianLayer({ name: 'base', packages: ['apt', 'curl'], user });
  const withNode = [debian, await nodeLayer()];
  const bases = {
    DEBIAN_IMAGE: await base('debian', [debian]),
    NODE_IMAGE: await base('node-slim', withNode),
    BUILD_IMAGE: await base('node', [...withNode, await npmLayer()]),
    GO_IMAGE: await base('golang', [await emptyGoLayer()]),
  };
  return [
    ...Object.entries(bases).map(([name, image]) => `--build-arg=${name}=${image}`),
    `--volume=${CA_BUNDLE}:${MOUNTED_BUNDLE}:ro`,
  ];
}

async function base(name: string, layers: readonly string[]): Promise<string> {
  const env = { PATH, ...Object.fromEntries(TRUST.map((variable) => [variable, MOUNTED_BUNDLE])) };
  const { archive } = await buildImage({ name, tag: 'stand-in', layers, env, user: 0 });
  return `oci-archive:${archive}`;
}

async function npmLayer(): Promise<string> {
  const npm = join(dirname(await node.install()), 'lib/node_modules/npm');
  return filesLayer('npm', npm, async (root) => {
    await cp(npm, join(root, 'opt/npm'), { recursive: true, verbatimSymlinks: true });
    await mkdir(join(root, 'usr/local/bin'), { recursive: true });
    await symlink('/opt/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
  });
}

/** Without a compiler, a build whose download fails ends at once and does not compile Pulumi again. */
function emptyGoLayer(): Promise<string> {
  return filesLayer('empty-go', [], async (root) => {
    await mkdir(join(root, 'usr/local/go/bin'), { recursive: true });
  });
}
