import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { extract } from 'tar-stream';
import { CLI } from '../../tools/harness/operator.js';

/** Runs `glance-operator` against a cluster, and resolves whatever its exit code is. */
export function runCommand(kubeconfig: string, args: string[], cwd?: string) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    const env = { ...process.env, KUBECONFIG: kubeconfig };
    execFile(process.execPath, [CLI, ...args], { env, cwd }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
}

/** Returns the text of each file in a bundle, by its name. */
export async function readBundle(file: string): Promise<Record<string, string>> {
  const archive = extract();
  archive.end(gunzipSync(readFileSync(file)));
  const files = {};
  for await (const entry of archive)
    files[entry.header.name.replace('bundle/', '')] = await text(entry);
  return files;
}
