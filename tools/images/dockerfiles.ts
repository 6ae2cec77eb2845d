/**
 * Builds the repository's Dockerfiles with buildah, for the real node. The base images and the server
 * of Pulumi's releases are stand-ins, and everything else happens as it does for a user.
 */
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { inCheckout } from '../checkout.js';
import { cached } from '../setup/cache.js';
import { installPulumi } from '../setup/pulumi.js';
import { run, step } from '../setup/step.js';
import { standInBaseFlags } from './bases.js';
import { type Image, repositoryOf } from './image.js';
import { builtFiles, contentsOf } from './operator.js';
import { NPM_FILES } from './operator-files.js';
import { packReleases, serveReleases } from './pulumi-mirror.js';

const ARCHIVE = 'image.tar';

interface BuildProps {
  readonly name: string;
  readonly tag: string;
  readonly dockerfile: string;
  /** The image is built again when one of these files of the checkout changes. */
  readonly sources: readonly string[];
}

export async function operatorFromDockerfile(tag: string): Promise<Image> {
  const bin = await installPulumi();
  const mirror = await serveReleases(await cached('mirror', bin, (to) => packReleases(bin, to)));
  const sources = [...NPM_FILES, 'tools/images/operator-files.ts', ...(await builtFiles())];
  try {
    return await build({ name: 'glance-operator', tag, dockerfile: 'Dockerfile', sources }, [
      `--build-arg=GLANCE_OPERATOR_PULUMI_MIRROR=${mirror.url}`,
    ]);
  } finally {
    mirror.close();
  }
}

export function glanceFromDockerfile(release: string): Promise<Image> {
  const sources = [`tools/images/locks/glance-${release}.txt`];
  return build({ name: 'glance', tag: release, dockerfile: 'Dockerfile.glance', sources }, [
    `--build-arg=RELEASE=${release}`,
  ]);
}

export function keystoneFromDockerfile(tag: string): Promise<Image> {
  const sources = ['tools/images/locks/keystone-and-client.txt'];
  return build({ name: 'keystone', tag, dockerfile: 'Dockerfile.glance', sources }, [
    '--target=keystone',
  ]);
}

async function build(props: BuildProps, flags: readonly string[]): Promise<Image> {
  const { name, tag, dockerfile, sources } = props;
  const bases = await standInBaseFlags();
  const inputs = [bases, await contentsOf([dockerfile, ...sources])];
  const entry = await cached(`dockerfile-${name}-${tag}`, inputs, async (folder) => {
    const work = join(folder, 'work');
    await mkdir(work);
    const buildah = [
      ...['buildah', `--root=${work}/storage`, `--runroot=${work}/run`, '--storage-driver=overlay'],
      ...['build', '--isolation=chroot', `--file=${dockerfile}`, ...bases, ...flags],
      ...[`--tag=oci-archive:${join(folder, ARCHIVE)}:${tag}`, '.'],
    ];
    // The build gets its own mount namespace, so that it leaves nothing mounted if it is killed.
    await step(`Building ${name} from ${dockerfile}`, 'a few minutes', () =>
      run('unshare', ['--mount', ...buildah], { cwd: inCheckout(), env: { TMPDIR: work } }),
    );
    await rm(work, { recursive: true });
  });
  return { repository: repositoryOf(name), tag, archive: join(entry, ARCHIVE) };
}
