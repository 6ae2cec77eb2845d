import type { ServedKind } from '../../crds/family.js';
import type { Resource } from '../../crds/object.js';
import type { CommonSpec, Release, ServiceName } from '../../crds/services/index.js';
import type { Literals } from '../config/index.js';
import type { MariaDbDatabaseProps } from '../mariadb.js';
import type { Inputs } from './inputs.js';

export type Settings = Readonly<Record<string, Literals>>;

/** What one dependency or feature adds to a service's configuration. */
export interface Part {
  readonly defaults?: Settings;
  /** From the spec. One that is `undefined` leaves the default in place. */
  readonly settings?: Settings;
  /** These go into the Secret. */
  readonly credentials?: Settings;
  readonly database?: MariaDbDatabaseProps;
}

export interface Context {
  /** Of the resource. */
  readonly name: string;
  readonly release: Release;
  /** Where the service finds its files, slash included. */
  readonly directory: string;
  readonly inputs: Inputs;
}

/** All that differs between services. */
export interface Service<Spec extends CommonSpec = CommonSpec> {
  readonly name: ServiceName;
  readonly kind: ServedKind<Resource<Spec>>;
  /** Besides the database, the cache and logging, which every service has. */
  parts(spec: Spec, context: Context): Part[];
  /** A second file, by its path in the directory, and the sections that belong in it. */
  readonly pluginFile?: { readonly path: string; readonly sections: RegExp };
  /** The options of `[DEFAULT]` that differ from node to node. */
  readonly perNode?: readonly NodeOption[];
}

export type NodeOption = 'host' | 'my_ip';
