export { KeystoneConfig, type KeystoneConfigProps } from './keystone.js';
export { NeutronConfig, type NeutronConfigProps } from './neutron.js';
export { NovaConfig, type NovaConfigProps } from './nova.js';
export type { MountOptions, ServiceConfigProps } from './service-config.js';
