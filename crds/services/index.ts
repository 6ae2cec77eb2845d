export {
  SERVER,
  type CacheSpec,
  type ClusterRef,
  type CommonSpec,
  type DatabaseSpec,
  type KeystoneAuthSpec,
  type MessagingSpec,
} from './fields.js';
export * from './kinds.js';
export * from './releases.js';
