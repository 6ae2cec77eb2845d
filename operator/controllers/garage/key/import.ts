/** Reads the credentials that `importKey` names, and brings credentials into Garage. */
import { attempt, InputError } from '../../../../constructs/config/input-error.js';
import { sourcesOf } from '../../../../constructs/config/sources.js';
import { importedCredentials, type S3Credentials } from '../../../../constructs/garage/secrets.js';
import { type GarageKeyResource, IMPORTABLE_ANNOTATION } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import type { Reader } from '../../../sdk/index.js';
import { type AdminApi, AdminError, hasCode } from '../admin/api.js';
import type { KeyInfo } from '../admin/types.js';
import { readSecrets } from '../common.js';
import { ConditionError } from '../connection.js';

/** The status counts too, because `importKey` can be removed while webhooks are off. */
export function isImported({ spec, status }: GarageKeyResource): boolean {
  return spec.importKey !== undefined || status?.imported === true;
}

/**
 * An import shows one entry of the Secret in the status and copies another, and the writer of a
 * GarageKey need not be allowed to read Secrets. So the Secret has to allow it. A key whose id is in
 * its status never comes here, since Garage has its secret.
 */
export async function credentialsToImport(
  reader: Reader,
  key: GarageKeyResource,
): Promise<S3Credentials | undefined> {
  const name = key.spec.importKey?.secretRef?.name;
  const secret = name === undefined ? undefined : await reader.get(kinds.Secret, name);
  if (secret && secret.metadata.annotations?.[IMPORTABLE_ANNOTATION] !== 'true') {
    throw new ConditionError(
      'SecretNotImportable',
      `Secret "${secret.metadata.name}" does not allow imports; to let every writer of a GarageKey in this namespace read it, annotate it with ${IMPORTABLE_ANNOTATION}=true`,
    );
  }
  return importedCredentials(key, sourcesOf(secret ? [secret] : []));
}

/**
 * Says how the source of an imported key has come to differ from it. The new credentials are not
 * imported, since the old key would lose its rights while clients still use it. The source need not
 * allow imports for this, so the message repeats nothing from it.
 */
export async function importMismatchOf(
  reader: Reader,
  key: GarageKeyResource,
  { accessKeyId, secretAccessKey }: KeyInfo,
): Promise<string | undefined> {
  const name = key.spec.importKey?.secretRef?.name;
  const sources = await readSecrets(reader, [name]);
  const wanted = attempt(() => importedCredentials(key, sources));
  // The source may be deleted once the key has been imported.
  if (!wanted || wanted instanceof InputError) return undefined;
  const source = name ? `Secret "${name}"` : 'spec.importKey';
  if (wanted.accessKeyId !== accessKeyId)
    return `${source} now holds another key than ${accessKeyId}, which stays in use; to import the new one, delete this resource and create it again`;
  if (wanted.secretAccessKey === secretAccessKey) return undefined;
  return `${source} now holds another secret for ${accessKeyId}, and Garage cannot change the secret of a key; restore it, or use a new id too`;
}

/** Imports the first candidate whose id has never been deleted, and resolves to that id. */
export async function importFirst(
  api: AdminApi,
  name: string,
  candidates: readonly S3Credentials[],
): Promise<string> {
  for (const credentials of candidates) {
    const id = credentials.accessKeyId;
    try {
      await api.post('ImportKey', { ...credentials, name });
      return id;
    } catch (error) {
      // Garage says the same of a deleted id as of one that a call just before has imported.
      if (!hasCode(error, 'KeyAlreadyExists')) throw error;
      if (await api.find('GetKeyInfo', { id })) return id;
    }
  }
  throw new AdminError('a key with this id was deleted, and Garage never takes an id twice');
}
