/**
 * The program behind `npm run e2e`. It builds the images and runs Jest on a new real node, or on
 * the one that it is called in. It takes `--all`, `--nodes=N`, `--keep`, `--images=A,B` or Jest's own
 * arguments.
 */
import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { inCheckout } from '../checkout.js';
import { garageImage } from '../images/garage.js';
import { DEFAULT_RELEASE, glanceImage, RELEASES } from '../images/glance.js';
import { guideImages } from '../images/guide.js';
import type { Image } from '../images/image.js';
import { operatorImage } from '../images/operator.js';
import { busyboxImage } from '../images/pause.js';
import { servicesImage } from '../images/services.js';
import { siteImages } from '../images/site.js';
import { prependToPath, useTools } from '../setup/tool.js';
import { helm } from '../setup/toolchain.js';
import { runAllSuites } from './all-suites.js';
import { enterScript } from './isolate.js';
import { runOnNode, type NodeProps } from './launch.js';
import { setUpTraefik } from './neighbours/traefik.js';
import { installPlainGlance } from './plain-glance.js';
import { rcloneTool } from './rclone.js';
import { checkOptionalServers } from './requirements.js';

const SHORT_SUITE = 'test/e2e/basics.test.ts';

/** Even a node that only waits takes part of a core, so more nodes than cores slow every test. */
const DEFAULT_NODES = String(Math.min(availableParallelism(), 4));

const KEEP_RUNNING = `
  echo "The node runs until Ctrl-C. To run tests on it, in another shell:"
  echo "  $GLANCE_NODE_ENTER npm run e2e -- ${SHORT_SUITE}"
  exec sleep infinity`;

const args = process.argv.slice(2);
const isShort = args.length === 0;
const imagesFlag = args.find((arg) => arg.startsWith('--images='));
const nodesFlag = args.find((arg) => arg.startsWith('--nodes='));
const jestArgs = args.filter((arg) => !['--all', imagesFlag, nodesFlag].includes(arg));
const isAll = args.includes('--all');

const nodes = nodesFlag?.split('=')[1] ?? DEFAULT_NODES;
if (!/^[1-9]$/.test(nodes)) throw new Error(`--nodes takes a number from 1 to 9, not "${nodes}".`);
if (nodesFlag && !isAll) throw new Error('--nodes applies only together with --all.');

const jest: NodeProps['command'] = [
  process.execPath,
  '--experimental-vm-modules',
  '--disable-warning=ExperimentalWarning',
  inCheckout('node_modules/jest/bin/jest.js'),
  `--config=${inCheckout('test/e2e/jest.config.js')}`,
  ...(isShort ? [SHORT_SUITE] : jestArgs),
];

type ImageBuilder = () => Promise<Image | readonly Image[]>;

const IMAGES: Readonly<Record<string, ImageBuilder>> = {
  garage: () => Promise.all([garageImage(), busyboxImage()]),
  operator: operatorImage,
  site: siteImages,
  services: servicesImage,
  guide: guideImages,
  ...Object.fromEntries(RELEASES.map((release) => [release, () => glanceImage(release)])),
};

const imageNames =
  imagesFlag?.split('=')[1]?.split(',') ?? (isShort ? [DEFAULT_RELEASE] : Object.keys(IMAGES));

async function images(): Promise<Image[]> {
  const built = [];
  for (const name of imageNames) {
    const build = IMAGES[name];
    if (!build) throw new Error(`--images takes ${Object.keys(IMAGES).join(', ')}, not "${name}".`);
    built.push(await build());
  }
  return built.flat();
}

if (isAll) await checkOptionalServers();
if (!isShort) {
  await useTools(rcloneTool, helm);
  await setUpTraefik();
}
if (!isShort && !enterScript() && imageNames.includes(DEFAULT_RELEASE)) await installPlainGlance();
if (enterScript()) {
  // The node's PATH has the `glance-operator` of the checkout that started the node.
  prependToPath(inCheckout('tools/bin'));
  process.exitCode = spawnSync(jest[0], jest.slice(1), { stdio: 'inherit' }).status ?? 1;
} else if (isAll) {
  process.exitCode = await runAllSuites({ nodes: Number(nodes), imagesFlag, jestArgs });
} else {
  const command = args.includes('--keep') ? (['sh', '-c', KEEP_RUNNING] as const) : jest;
  process.exitCode = await runOnNode({ images, command });
}
