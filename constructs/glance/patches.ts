/**
 * Ships `sitecustomize.py`, which fixes bugs in Glance that no option can. The config construct
 * puts the file in the ConfigMap, and the pods' commands add its folder to Python's path.
 */
// eslint-disable-next-line no-restricted-imports -- The file is part of this package, not an input.
import { readFileSync } from 'node:fs';
import { shell } from '../pod.js';
import type { EnvVar } from '../workloads.js';
import { paths } from './paths.js';
import type { PodResource } from './resource.js';

/** Python imports a module of this name by itself, before any program starts. */
const FILE = 'sitecustomize.py';

const STORE_MODULE = 'store_patches';

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), 'utf8');

/** The patches, as an entry of the ConfigMap that every pod mounts. */
export const PATCH_FILES = { [FILE]: read(FILE) };

/** The same for a Glance that has a store of another type than S3. */
export const PATCH_FILES_FOR_STORES = {
  [FILE]: `${PATCH_FILES[FILE]}\nimport ${STORE_MODULE}\n`,
  [`${STORE_MODULE}.py`]: read(`stores/${STORE_MODULE}.py`),
};

/** This is a shell command, because a variable of the pod would replace the image's own path. */
export const LOAD_PATCHES = `export PYTHONPATH=${paths.config}\${PYTHONPATH:+:$PYTHONPATH}`;

/** Where a pod lists the images that were recovered, for a caller who knows the pod's UID. */
export const RECOVERED_IMAGES_PATH = 'healthcheck/recovered-images';

export const POD_UID: EnvVar = {
  name: 'POD_UID',
  valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } },
};

export const REQUIRE_TLS_VARIABLE = 'GLANCE_OPERATOR_DATABASE_TLS';

/** Tells the patches to refuse a database server that offers no TLS, if the mode asks for that. */
export function databaseTlsEnv(resource: PodResource): EnvVar[] {
  return requiresTls(resource) ? [{ name: REQUIRE_TLS_VARIABLE, value: 'required' }] : [];
}

/**
 * Wraps a Job's command to run `beforeStart` and to load the patches. A Job needs those only to
 * enforce database TLS.
 */
export function jobCommand(
  resource: PodResource,
  command: readonly string[],
  beforeStart: readonly string[] = [],
): readonly string[] {
  const lines = [...beforeStart, ...(requiresTls(resource) ? [LOAD_PATCHES] : [])];
  if (lines.length === 0) return command;
  return [...shell([...lines, 'exec "$@"'].join('\n')), 'start', ...command];
}

function requiresTls({ spec }: PodResource): boolean {
  const mode = spec.database?.tls?.mode ?? 'disabled';
  return mode !== 'disabled' && mode !== 'prefer';
}
