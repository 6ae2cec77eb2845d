/**
 * Finds generated keys whose secret can be computed from a token digest that was published. `read.ts`
 * calls it, and the plan reports the result as the condition `KeyExposed`.
 */
import type { S3Credentials } from '../../../../constructs/garage/secrets.js';
import type { GarageKeyResource } from '../../../../crds/garage/index.js';
import {
  conditionOf,
  type ConditionUpdate,
  falseCondition,
  type Reader,
  trueCondition,
} from '../../../sdk/index.js';
import type { KeyInfo } from '../admin/types.js';
import type { Connection } from '../connection.js';
import { exposedCandidates, generatedCandidates } from './derivation.js';
import { listKeyIds } from './identity.js';
import { isImported } from './import.js';

const KEY_EXPOSED = 'KeyExposed';
const OLD_KEY_REMAINS = 'OldKeyRemains';
const REPLACE = 'replace it: delete this GarageKey and create it again';

export interface Exposure {
  readonly exposed: boolean;
  /** This is absent for a key that has never had anything to report. */
  readonly condition?: ConditionUpdate;
}

/**
 * The first result for a key is kept in the status, because a new token would hide how it was
 * derived.
 */
export async function exposureOf(
  reader: Reader,
  key: GarageKeyResource,
  { api, cluster }: Connection,
  { accessKeyId: id }: KeyInfo,
): Promise<Exposure | undefined> {
  if (!cluster.spec.connectTo?.adminTokenSecretRef || isImported(key)) return undefined;
  const stored = conditionOf(key, KEY_EXPOSED);
  const recorded = key.status?.exposed;
  if (recorded !== undefined && stored?.reason !== OLD_KEY_REMAINS)
    return { exposed: recorded, condition: stored };

  const exposed = await exposedCandidates(reader, key, cluster);
  const isThisKey = ({ accessKeyId }: S3Credentials) => accessKeyId === id;
  if (exposed.some(isThisKey)) {
    const message = `the key ${id} follows from the admin token's SHA-256, which a GarageAdminToken showed in status.tokenDigest; ${REPLACE}`;
    return {
      exposed: true,
      condition: trueCondition(KEY_EXPOSED, 'DerivedFromTokenDigest', message),
    };
  }
  if (
    recorded === undefined &&
    !(await generatedCandidates(reader, key, cluster)).some(isThisKey)
  ) {
    const message = `the key ${id} may follow from the SHA-256 of an earlier admin token, which a GarageAdminToken showed in status.tokenDigest; ${REPLACE}`;
    return { exposed: true, condition: trueCondition(KEY_EXPOSED, 'OriginUnknown', message) };
  }

  const ids = await listKeyIds(api);
  const old = exposed.find(({ accessKeyId }) => ids.has(accessKeyId))?.accessKeyId;
  if (!old) {
    const condition =
      stored && falseCondition(KEY_EXPOSED, 'NotExposed', 'the exposed key is gone');
    return { exposed: false, condition };
  }
  const message = `Garage still has the exposed key ${old}, which an earlier GarageKey of this name had; remove it with "garage key delete --yes ${old}"`;
  return { exposed: false, condition: trueCondition(KEY_EXPOSED, OLD_KEY_REMAINS, message) };
}
