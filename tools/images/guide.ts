/**
 * Provides the images of docs/getting-started.md under the names that the guide uses. Three come from
 * our Dockerfiles. The others are stand-ins for public images, which hold the real programs.
 */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageVersion } from '../checkout.js';
import {
  glanceFromDockerfile,
  keystoneFromDockerfile,
  operatorFromDockerfile,
} from './dockerfiles.js';
import { garageImage } from './garage.js';
import { DEFAULT_RELEASE } from './glance.js';
import { buildImage, type Image, repositoryOf } from './image.js';
import { copyProgram, debianLayer, filesLayer } from './layers.js';

const MEMCACHED = '/usr/bin/memcached';

/** Of all that the official image's entry script does, the guide relies only on this. */
const MARIADB_ENTRYPOINT = `set -e
if [ ! -d /var/lib/mysql/mysql ]; then
  mariadb-install-db --no-defaults --datadir=/var/lib/mysql --skip-test-db
  cat /docker-entrypoint-initdb.d/*.sql >/tmp/init.sql
fi
touch /tmp/init.sql
exec mariadbd --no-defaults --user=root --datadir=/var/lib/mysql --socket=/tmp/socket \\
  --skip-name-resolve --init-file=/tmp/init.sql
`;

export async function guideImages(): Promise<Image[]> {
  const below = (prefix: string) => (image: Image) => ({
    ...image,
    repository: image.repository.replace(repositoryOf(''), prefix),
  });
  const ours = [
    await glanceFromDockerfile(DEFAULT_RELEASE),
    await keystoneFromDockerfile(DEFAULT_RELEASE),
    await operatorFromDockerfile(packageVersion()),
  ];
  return [
    ...ours.map(below('registry.example.com/')),
    ...[await mariaDbImage(), await memcachedImage()].map(below('docker.io/library/')),
    await garageImage(),
  ];
}

async function mariaDbImage(): Promise<Image> {
  const packages = ['mariadb-server-core', 'mariadb-client-core'];
  const layers = [
    await debianLayer({ name: 'mariadb', packages, user: { name: 'mysql', id: 999 } }),
    await filesLayer('mariadb-entrypoint', MARIADB_ENTRYPOINT, (root) =>
      writeFile(join(root, 'entrypoint'), MARIADB_ENTRYPOINT),
    ),
  ];
  const [env, entrypoint] = [{ PATH: '/usr/sbin:/usr/bin' }, ['sh', '/entrypoint']];
  return buildImage({ name: 'mariadb', tag: '10.11', layers, user: 0, env, entrypoint });
}

async function memcachedImage(): Promise<Image> {
  const layer = await filesLayer('memcached', MEMCACHED, (root) =>
    copyProgram(MEMCACHED, root, 'memcached'),
  );
  const entrypoint = ['/memcached'];
  return buildImage({ name: 'memcached', tag: '1.6', layers: [layer], user: 11211, entrypoint });
}
