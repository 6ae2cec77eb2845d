/** The config pipeline of oslo.config services: resolve, layer, render, policy, hash. */

export * from './endpoints.js';
export * from './hash.js';
export * from './input-error.js';
export * from './logging.js';
export * from './objects.js';
export * from './oslo.js';
export * from './pipeline.js';
export * from './policy.js';
export * from './sections.js';
export * from './sources.js';
export * from './yaml.js';
