import type { Construct } from 'constructs';
import { IMPORT_FILTER_DEFAULTS } from '../../../crds/glance/index.js';
import { boundedList, literalSections } from '../../config/oslo.js';
import type { Sections } from '../../config/sections.js';
import { Feature } from './base.js';

/** Glance reads a deny-list only while its allow-list is empty. `[]` opts out of a default. */
export interface ImportFilterProps {
  /** @default ['https'] */
  readonly allowedSchemes?: readonly string[];
  /** @default [] */
  readonly disallowedSchemes?: readonly string[];
  /** @default [] */
  readonly allowedHosts?: readonly string[];
  /**
   * Networks in CIDR form to fetch from besides the public ones.
   * @default []
   */
  readonly allowedNetworks?: readonly string[];
  /**
   * Added to the default.
   * @default loopback, the metadata address and the API server; none beside `allowedHosts`
   */
  readonly disallowedHosts?: readonly string[];
  /** @default [443] */
  readonly allowedPorts?: readonly number[];
  /** @default [] */
  readonly disallowedPorts?: readonly number[];
}

/** The URLs that a `web-download` import may fetch. */
export class ImportFilter extends Feature<ImportFilterProps> {
  readonly config: Sections;

  constructor(scope: Construct, id: string, props: ImportFilterProps = {}) {
    super(scope, id, 'importFiltering', props);
    const { allowedSchemes, allowedPorts } = IMPORT_FILTER_DEFAULTS;
    // Empty lists are written too: an absent option would mean Glance's permissive default.
    this.config = literalSections({
      import_filtering_opts: {
        allowed_schemes: boundedList(props.allowedSchemes ?? allowedSchemes),
        disallowed_schemes: boundedList(props.disallowedSchemes ?? []),
        allowed_hosts: boundedList(props.allowedHosts ?? []),
        // This option is not Glance's own: sitecustomize.py reads it.
        allowed_networks: props.allowedNetworks && boundedList(props.allowedNetworks),
        disallowed_hosts: boundedList(deniedHosts(props)),
        allowed_ports: boundedList(props.allowedPorts ?? allowedPorts),
        disallowed_ports: boundedList(props.disallowedPorts ?? []),
      },
    });
  }
}

function deniedHosts({ allowedHosts, disallowedHosts }: ImportFilterProps): readonly string[] {
  if (allowedHosts?.length || disallowedHosts?.length === 0) return [];
  return [...new Set([...IMPORT_FILTER_DEFAULTS.disallowedHosts, ...(disallowedHosts ?? [])])];
}
