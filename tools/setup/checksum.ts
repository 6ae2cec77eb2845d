import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

/** Writes the file `list` into `folder`, in the format that `sha256sum --check` reads. */
export async function writeChecksums(
  folder: string,
  list: string,
  names: readonly string[],
): Promise<void> {
  const lines = names.map(async (name) => `${await sha256Of(join(folder, name))}  ${name}\n`);
  await writeFile(join(folder, list), (await Promise.all(lines)).join(''));
}
