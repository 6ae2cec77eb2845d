/**
 * Writes the archive of `status --bundle`. It reads the Secrets that the Glance uses only in order to
 * mask their values. If it may not read them, it leaves out the logs and pods' last words instead.
 */
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { renderYaml } from '../../../../constructs/config/yaml.js';
import { OPERATOR } from '../../../../constructs/install/names.js';
import { messageOf } from '../../../../crds/errors.js';
import { kinds } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';
import { ownerKey } from '../../../kube/owner-key.js';
import type { DataObject, Pod } from '../../../sdk/index.js';
import { type Files, readLogs } from './logs.js';
import { conceal, literalsIn, maskText, maskTexts, valuesOf } from './redact.js';
import { describeGlance } from './report.js';
import type { Snapshot } from './snapshot.js';

const PACKAGE = new URL(import.meta.resolve('glance-operator/package.json'));

/** @returns What the bundle lacks, and why. The bundle lists that too. */
export async function writeBundle(
  file: string,
  snapshot: Snapshot,
  operatorNamespace: string,
): Promise<string[]> {
  const { home, target, now, failures, ...objects } = snapshot;
  const { glance, backends } = objects;
  const omissions = new Set<string>();
  const omit = (what: string) => (error: unknown) => {
    omissions.add(`the bundle lacks ${what}: ${messageOf(error)}`);
    return undefined;
  };

  const values = await secretValues(snapshot).catch(
    omit("logs and pods' last words, which cannot be masked without the Secrets"),
  );
  const secrets = [...new Set([...(values ?? []), ...[glance, ...backends].flatMap(literalsIn)])];
  const labelSelector = `app.kubernetes.io/name=${OPERATOR}`;
  const operators = await home
    .list<Pod>(kinds.Pod, { namespace: operatorNamespace, labelSelector })
    .then(({ items }) => items, omit("the operator's pods"));
  if (operators?.length === 0)
    omit("the operator's pods")(`${operatorNamespace} has none; see --operator-namespace`);
  const server = await home.json<{ gitVersion: string }>({ path: '/version' });

  const logs = values && {
    ...(target && (await readLogs(target, objects.pods, { folder: 'logs', omit }))),
    ...(await readLogs(home, operators ?? [], {
      folder: 'operator-logs',
      omit,
      keeps: concerning([glance, ...backends]),
    })),
  };
  const everything = { ...objects, operator: operators ?? [] };
  const safe = maskTexts(conceal(values ? everything : withoutLastWords(everything)), secrets);
  const { version } = JSON.parse(readFileSync(PACKAGE, 'utf8')) as { version: string };
  const texts: Files = {
    'status.txt': describeGlance({ ...maskTexts(objects, secrets), now, failures }) + '\n',
    'about.yaml': renderYaml({
      takenAt: now.toISOString(),
      versions: { command: version, node: process.version, kubernetes: server.gitVersion },
      omissions: [...omissions],
    }),
    ...logs,
  };
  await writeArchive(file, [
    ...Object.entries(texts).map(([name, text]) => [name, maskText(text, secrets)] as const),
    ...Object.entries(safe as object).map(
      ([name, each]) => [`${name}.yaml`, renderYaml(each)] as const,
    ),
  ]);
  return [...omissions];
}

/** A Secret counts as used if its name appears anywhere, so no list of fields can fall behind. */
async function secretValues(snapshot: Snapshot): Promise<string[]> {
  const { target, glance, backends, children, pods } = snapshot;
  if (!target) throw new Error('their cluster cannot be reached');
  const { namespace } = glance.metadata;
  const mentions = JSON.stringify([glance, backends, children, pods]);
  const { items } = await target.list(kinds.Secret, { namespace, metadataOnly: true });
  const secrets = await Promise.all(
    items
      .filter(({ metadata }) => mentions.includes(`"${metadata.name}"`))
      .map(({ metadata }) => target.get<DataObject>(kinds.Secret, metadata)),
  );
  return secrets.flatMap((secret) => (secret ? valuesOf(secret) : []));
}

/** The operator's log also has lines about other people's resources, which are left out. */
function concerning(resources: readonly KubeObject[]): (line: string) => boolean {
  const marks = resources.map(
    ({ kind, metadata: { name, namespace = '' } }) =>
      `"resource":"${ownerKey({ kind, namespace, name })}"`,
  );
  return (line) => !line.includes('"resource":') || marks.some((mark) => line.includes(mark));
}

/** The status of a container that has ended quotes the end of its log. */
function withoutLastWords(objects: object): unknown {
  return JSON.parse(JSON.stringify(objects), (key, value: object) =>
    key === 'terminated' ? { ...value, message: undefined } : value,
  );
}

async function writeArchive(
  file: string,
  files: readonly (readonly [string, string])[],
): Promise<void> {
  const archive = pack();
  for (const [name, text] of files) archive.entry({ name: `bundle/${name}`, mode: 0o600 }, text);
  archive.finalize();
  const content = gzipSync(await buffer(archive));
  await writeFile(file, content, { flag: 'wx', mode: 0o600 }).catch((cause: unknown) => {
    throw new Error(`cannot write the bundle: ${messageOf(cause)}`, { cause });
  });
}
