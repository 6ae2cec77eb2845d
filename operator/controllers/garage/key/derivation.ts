/**
 * Computes the credentials that a generated key can have. They follow from a secret of the cluster
 * and the key's name, so a key whose status is lost can be found again.
 */
import { scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import { sha256 } from '../../../../constructs/config/hash.js';
import { readRpcSecret, rpcSecretRefOf } from '../../../../constructs/garage/credentials.js';
import { namespaceOf } from '../../../../constructs/garage/names.js';
import { generatedCredentials, type S3Credentials } from '../../../../constructs/garage/secrets.js';
import type { GarageClusterResource, GarageKeyResource } from '../../../../crds/garage/index.js';
import type { Reader } from '../../../sdk/index.js';
import { readSecrets } from '../common.js';
import { handleTokenOf } from '../connection.js';

/** How often a key of one name can be deleted and made again. */
const ATTEMPTS = 1000;

const SALT = 'glance-operator seed of generated Garage keys';

/** Returns the credentials in the order in which they are tried. */
export async function generatedCandidates(
  reader: Reader,
  key: GarageKeyResource,
  cluster: GarageClusterResource,
): Promise<S3Credentials[]> {
  return candidatesOf(await seedOf(reader, cluster), key);
}

/**
 * Returns the credentials that follow from the SHA-256 of a handle's token, which earlier releases
 * both used and published. Such keys are recognized, but never created.
 */
export async function exposedCandidates(
  reader: Reader,
  key: GarageKeyResource,
  cluster: GarageClusterResource,
): Promise<S3Credentials[]> {
  return cluster.spec.connectTo?.adminTokenSecretRef
    ? candidatesOf(sha256(await handleTokenOf(reader, cluster)), key)
    : [];
}

function candidatesOf(seed: string, key: GarageKeyResource): S3Credentials[] {
  return Array.from({ length: ATTEMPTS }, (_, attempt) => generatedCredentials(seed, key, attempt));
}

/** The seed is the RPC secret. A handle without one uses a hash of its token that is shown nowhere. */
async function seedOf(reader: Reader, cluster: GarageClusterResource): Promise<string> {
  const { storage, connectTo, network } = cluster.spec;
  const ref = storage
    ? rpcSecretRefOf(cluster)
    : (connectTo?.rpcSecretRef ?? network?.rpcSecretRef);
  if (ref) return readRpcSecret(await readSecrets(reader, [ref.name], namespaceOf(cluster)), ref);
  // A person may have chosen the token, and a slow hash hinders guessing it from a key's id.
  const stretch = promisify<string, string, number, Buffer>(scrypt);
  return (await stretch(await handleTokenOf(reader, cluster), SALT, 32)).toString('hex');
}
