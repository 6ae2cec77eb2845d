export * from './control-plane.js';
export * from './entry.js';
export { catalogFamily } from './family.js';
export * from './korc.js';
export type { CatalogEndpoint, CatalogEntrySpecInput } from './spec.js';
