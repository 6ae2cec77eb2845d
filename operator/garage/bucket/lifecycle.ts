/** Lifecycle rules go through the S3 API, since the admin API has them only from Garage 2.3. */
import aws4 from 'aws4';
import XmlBuilder from 'fast-xml-builder';
import { canonicalJson, shortHash } from '../../../constructs/config/hash.js';
import { regionOf } from '../../../constructs/garage/names.js';
import { aliasOf, type LifecycleRule } from '../../../crds/garage/index.js';
import { AdminError, exchange } from '../admin/api.js';
import type { KeyInfo } from '../admin/types.js';
import { pursue, type Results } from '../common.js';
import type { BucketDraft, Found } from './settings.js';

export const LIFECYCLE = 'LifecycleConfigured';

/** Stored before the call, so that rules which may be in force are never forgotten. */
const UNKNOWN = 'unknown';
const KEY_LIFETIME_MS = 3_600_000;

export function planLifecycle(draft: BucketDraft, found: Found, results: Results): boolean {
  const { spec, status } = draft.resource;
  if (!spec.lifecycle && !status?.lifecycleDigest)
    return draft.pass(LIFECYCLE, 'NoRules', 'the spec has none');
  const rules = spec.lifecycle?.rules ?? [];
  const digest = shortHash(canonicalJson(rules));
  const id = `set the lifecycle rules ${digest}`;
  if (status?.lifecycleDigest === digest || results.get(id)?.value) {
    draft.status.lifecycleDigest = spec.lifecycle && digest;
    draft.status.lifecycleRules =
      spec.lifecycle && rules.map((rule) => ({ id: rule.id, status: rule.status }));
    return draft.pass(LIFECYCLE, 'Applied', `Garage has accepted ${rules.length} rules`);
  }
  draft.status.lifecycleDigest = UNKNOWN;
  const alias = aliasOf(draft.resource);
  // S3 knows the bucket by its alias, which until then may be another bucket's.
  if (!found.info.globalAliases.includes(alias))
    return draft.fail(LIFECYCLE, 'Updating', `waiting for the alias ${alias}`);
  return pursue(draft, LIFECYCLE, [{ id, run: () => putRules(found, alias, rules) }], results);
}

async function putRules(
  { api, s3Url, cluster, info }: Found,
  alias: string,
  rules: readonly LifecycleRule[],
): Promise<true> {
  const url = new URL(`/${alias}?lifecycle`, s3Url);
  // Before a key is made, as every key leaves a tombstone.
  await exchange('The S3 API', url.origin, { method: 'HEAD' });
  const { accessKeyId, secretAccessKey } = await api.post<KeyInfo>('CreateKey', {
    name: `lifecycle rules of ${alias}`,
    expiration: new Date(Date.now() + KEY_LIFETIME_MS),
  });
  try {
    await api.post('AllowBucketKey', {
      bucketId: info.id,
      accessKeyId,
      permissions: { write: true, owner: true },
    });
    const request =
      rules.length > 0 ? { method: 'PUT', body: lifecycleXml(rules) } : { method: 'DELETE' };
    const { headers } = aws4.sign(
      {
        ...request,
        host: url.host,
        path: url.pathname + url.search,
        service: 's3',
        region: regionOf(cluster),
      },
      { accessKeyId, secretAccessKey },
    );
    const { status, text } = await exchange('The S3 API', url.href, {
      ...request,
      headers: headers as Record<string, string>,
    });
    if (status < 300) return true;
    const cause = /<Message>(.*?)<\/Message>/
      .exec(text)?.[1]
      ?.replaceAll(accessKeyId, 'its own key');
    throw new AdminError(
      `the S3 API answered ${status} to the lifecycle rules: ${cause ?? 'no cause given'}`,
    );
  } finally {
    await api.post('DeleteKey', {}, { id: accessKeyId });
  }
}

export function lifecycleXml(rules: readonly LifecycleRule[]): string {
  const Rule = rules.map(
    ({ id, status, filter = {}, expirationDays: Days, expirationDate, ...rule }) => {
      const tests = {
        Prefix: filter.prefix,
        ObjectSizeGreaterThan: filter.objectSizeGreaterThan,
        ObjectSizeLessThan: filter.objectSizeLessThan,
      };
      const count = Object.values(tests).filter((each) => each !== undefined).length;
      const date = expirationDate && new Date(expirationDate).toISOString().slice(0, 10);
      const { abortIncompleteMultipartUploadDays: DaysAfterInitiation } = rule;
      return {
        ID: id,
        Status: status,
        Filter: count > 1 ? { And: tests } : tests,
        Expiration: (Days ?? date) && { Days, Date: date },
        AbortIncompleteMultipartUpload: DaysAfterInitiation && { DaysAfterInitiation },
      };
    },
  );
  return new XmlBuilder().build({ LifecycleConfiguration: { Rule } });
}
