import { compareReleases, S3_CREDENTIAL_KEYS } from '../../../crds/glance/index.js';
import { portOfUrl } from '../../config/endpoints.js';
import { readSecret } from '../../config/sources.js';
import { unlessEmpty } from '../pod.js';
import type { StoreType } from './store-type.js';

/** Before 2026.2, Glance keeps the key in each image's URL, unescaped, and parses it back. */
function unusableCharacters(release: string): string[] {
  if (compareReleases(release, '2026.2') >= 0) return [];
  const delimiters = ['@', ':', '?', '#', '[', ']'];
  return compareReleases(release, '2026.1') >= 0 ? delimiters : ['/', ...delimiters];
}

export const s3Store: StoreType = {
  driver: 's3',

  options({ s3 }, sources) {
    if (!s3) throw new Error('a backend of type S3 needs spec.s3');
    const secret = s3.credentialsSecretRef.name;
    return {
      s3_store_host: s3.host,
      s3_store_bucket: s3.bucket,
      s3_store_access_key: readSecret(sources, secret, S3_CREDENTIAL_KEYS.id, 'file'),
      s3_store_secret_key: readSecret(sources, secret, S3_CREDENTIAL_KEYS.secret, 'file'),
      s3_store_bucket_url_format: s3.bucketURLFormat,
      s3_store_region_name: unlessEmpty(s3.region),
      s3_store_create_bucket_on_put: s3.createBucketOnPut ? true : undefined,
      s3_store_large_object_size: s3.largeObjectSize,
      s3_store_large_object_chunk_size: s3.largeObjectChunkSize,
    };
  },

  keyProblem({ s3 }, sources, release) {
    if (!s3) return undefined;
    const secret = s3.credentialsSecretRef.name;
    const unusable = unusableCharacters(release);
    const key = Object.values(S3_CREDENTIAL_KEYS).find((each) => {
      const value = readSecret(sources, secret, each, 'file');
      return unusable.some((character) => value.includes(character));
    });
    return (
      key &&
      `${key} in Secret "${secret}" holds one of ${unusable.join(' ')}, with which Glance ` +
        `${release} cannot read images and may damage their locations; use another key`
    );
  },

  ports({ s3 }) {
    const port = s3 && portOfUrl(s3.host);
    return port === undefined ? [] : [port];
  },
};
