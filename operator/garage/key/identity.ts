/** Finds the key of a GarageKey in Garage, or makes it. */
import {
  generatedCredentials,
  importedCredentials,
  type S3Credentials,
} from '../../../constructs/garage/secrets.js';
import { CLUSTER, type GarageKeyResource, KEY } from '../../../crds/garage/index.js';
import type { View } from '../../controller.js';
import { type AdminApi, AdminError, hasCode } from '../admin/api.js';
import type { KeyInfo } from '../admin/types.js';
import { isOlder, readSecrets } from '../common.js';
import { type Connection, Obstacle, seedOf } from '../connection.js';
import { pathOf, targetOf } from '../references.js';

/** How often a key of one name can be deleted and made again. */
const ATTEMPTS = 1000;

export type Identity =
  | { readonly info: KeyInfo }
  /** What to import: the first of these whose id Garage has never had. */
  | { readonly info?: undefined; readonly candidates: readonly S3Credentials[] };

export function nameOf({ metadata, spec }: GarageKeyResource): string {
  return spec.name?.length ? spec.name : metadata.name;
}

function infoOf(api: AdminApi, id: string): Promise<KeyInfo | undefined> {
  return api.find('GetKeyInfo', { id, showSecretKey: 'true' });
}

/**
 * No annotation records the id: whoever could write it would be handed any key's secret. A key
 * whose status is lost is found again from its credentials, which must match in full.
 */
export async function identify(
  view: View,
  key: GarageKeyResource,
  { api, cluster }: Connection,
): Promise<Identity> {
  const recorded = key.status?.keyId;
  if (recorded) {
    const info = await infoOf(api, recorded);
    if (info) return { info };
    throw new Obstacle(
      'KeyMissing',
      `Garage no longer has the key ${recorded}; for a new one, delete this resource and create it again`,
    );
  }

  const imported = importedCredentials(
    key,
    await readSecrets(view, [key.spec.importKey?.secretRef?.name]),
  );
  const seed = imported ? '' : await seedOf(view, cluster);
  const candidates = imported
    ? [imported]
    : Array.from({ length: ATTEMPTS }, (_, attempt) => generatedCredentials(seed, key, attempt));
  const ids = new Set((await api.get<{ id: string }[]>('ListKeys')).map(({ id }) => id));
  const present = candidates.find(({ accessKeyId }) => ids.has(accessKeyId));
  const info = present && (await infoOf(api, present.accessKeyId));
  if (!info) return { candidates };
  if (info.secretAccessKey === present.secretAccessKey) return { info };
  throw new Obstacle(
    'SecretMismatch',
    `Garage has the key ${info.accessKeyId} with another secret`,
  );
}

export async function importFirst(
  api: AdminApi,
  name: string,
  candidates: readonly S3Credentials[],
): Promise<void> {
  for (const credentials of candidates) {
    try {
      await api.post('ImportKey', { ...credentials, name });
      return;
    } catch (error) {
      // Garage says the same of a deleted id as of one that a call just before has imported.
      if (!hasCode(error, 'KeyAlreadyExists')) throw error;
      if (await infoOf(api, credentials.accessKeyId)) return;
    }
  }
  throw new AdminError('a key with this id was deleted, and Garage never takes an id twice');
}

/** Of two that have recorded one key of one cluster, the older keeps it. */
export function rivalOf(
  view: View,
  key: GarageKeyResource,
  id: string,
): GarageKeyResource | undefined {
  const clusterOf = (each: GarageKeyResource) =>
    pathOf(targetOf(each, CLUSTER, each.spec.clusterRef));
  const holds = (each: GarageKeyResource) =>
    each.status?.keyId === id && clusterOf(each) === clusterOf(key);
  return view
    .list(KEY, holds, 'everywhere')
    .find(
      (other) => other.metadata.uid !== key.metadata.uid && (!holds(key) || isOlder(other, key)),
    );
}
