import { readFile } from 'node:fs/promises';
import { delimiter, dirname } from 'node:path';
import { inCheckout } from '../checkout.js';
import { garageTool } from '../setup/garage.js';
import { DEBIAN_PYTHON } from '../images/openstack.js';
import type { Image } from '../images/image.js';
import { pauseImage } from '../images/pause.js';
import { condaTool } from '../setup/conda.js';
import { virtualenv } from '../setup/python.js';
import { useTools } from '../setup/tool.js';
import { KUBERNETES_VERSION, SERVER_VERSION, useToolchain } from '../setup/toolchain.js';
import { KUBECONFIG } from './addresses.js';
import { isolate } from './isolate.js';
import { ADMIN_ENV } from './neighbours/keystone.js';
import { checkMachine } from './requirements.js';

const NODE_TOOLS = [
  condaTool({
    package: `kubernetes-node=${KUBERNETES_VERSION}`,
    commands: ['kubelet', 'kube-proxy'],
    version: { args: ['--version'], atLeast: '1.34' },
  }),
  condaTool({ package: 'coredns=1.8.4', commands: ['coredns'] }),
  garageTool,
];

export interface NodeProps {
  /** Builds the images that pods may use. It runs outside the node, where there is a network. */
  readonly images: () => Promise<readonly Image[]>;
  /** Runs inside the node, with `kubectl`, `glance-operator` and `openstack` ready to use. */
  readonly command: readonly [string, ...string[]];
  /** The URL of a Keystone that the command installs. @default the node starts one of its own */
  readonly keystoneUrl?: string;
}

export interface BootPlan extends Pick<NodeProps, 'command' | 'keystoneUrl'> {
  readonly pause: Image;
  readonly images: readonly Image[];
  readonly keystoneBin: string;
}

/** Runs a command on a new one-node cluster with real neighbours, and returns its exit status. */
export async function runOnNode({ images, command, keystoneUrl }: NodeProps): Promise<number> {
  if (SERVER_VERSION !== KUBERNETES_VERSION) {
    throw new Error(
      `The real node runs only Kubernetes ${KUBERNETES_VERSION}: unset KUBERNETES_VERSION.`,
    );
  }
  await checkMachine();
  await useToolchain();
  await useTools(...NODE_TOOLS);
  const [pause, keystoneBin, built] = await Promise.all([
    pauseImage(),
    installKeystone(),
    images(),
  ]);
  const plan: BootPlan = { pause, keystoneBin, images: built, command, keystoneUrl };
  const boot = [process.execPath, inCheckout('dist/tools/node/boot.js'), JSON.stringify(plan)];
  const PATH = [keystoneBin, process.env.PATH, '/usr/sbin'].join(delimiter);
  const OS_AUTH_URL = keystoneUrl ?? ADMIN_ENV.OS_AUTH_URL;
  return isolate(boot, { PATH, KUBECONFIG, ...ADMIN_ENV, OS_AUTH_URL });
}

async function installKeystone(): Promise<string> {
  const lock = inCheckout('tools/images/locks/keystone-and-client.txt');
  const requirements = await readFile(lock, 'utf8');
  return dirname(await virtualenv({ name: 'keystone', requirements, python: DEBIAN_PYTHON }));
}
