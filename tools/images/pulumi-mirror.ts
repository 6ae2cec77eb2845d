/**
 * A stand-in for the server of Pulumi's releases. It packs given binaries under the released
 * archives' names and serves them on loopback, for tests of the download and of the Dockerfile.
 */
import { once } from 'node:events';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { writeChecksums } from '../setup/checksum.js';
import { releaseArchives } from '../setup/pulumi-release.js';
import { run } from '../setup/step.js';

export interface Mirror {
  readonly url: string;
  /** These are the paths that were asked for, in order. */
  readonly requests: readonly string[];
  close(): void;
}

/** Fills `root` with the archives and their checksums, made of the binaries in the folder `bin`. */
export async function packReleases(bin: string, root: string): Promise<void> {
  for (const { release, name, checksums, binaries } of releaseArchives()) {
    const folder = join(root, release);
    const cwd = join(folder, 'contents');
    for (const path of binaries) {
      await mkdir(dirname(join(cwd, path)), { recursive: true });
      await symlink(join(bin, basename(path)), join(cwd, path));
    }
    const flags = ['--dereference', '--use-compress-program=gzip --fast'];
    await run('tar', ['--create', ...flags, '--file', join(folder, name), ...binaries], { cwd });
    await rm(cwd, { recursive: true });
    await writeChecksums(folder, checksums, [name]);
  }
}

export async function serveReleases(root: string): Promise<Mirror> {
  const files = releaseArchives().flatMap(({ release, name, checksums }) =>
    [name, checksums].map((file) => `/${release}/${file}`),
  );
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    const path = join(root, url);
    if (files.includes(url) && existsSync(path)) createReadStream(path).pipe(response);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, requests, close: () => server.close() };
}
