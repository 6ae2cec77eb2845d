import type { Construct } from 'constructs';
import { IMPORT_PLUGIN_DEFAULTS } from '../../../crds/glance/index.js';
import { boundedList, literalSections } from '../../config/oslo.js';
import { sortedEntries, type Sections } from '../../config/sections.js';
import { AttachableFeature } from './base.js';

/** A plugin runs when its block is present, even if empty. */
export interface ImportPluginsProps {
  /** Unpacks gzip, zip and LHA. It needs `ScratchVolumes` with a chosen size. */
  readonly decompression?: object;
  /** Converts every image to one disk format. */
  readonly conversion?: {
    /** @default 'raw' */
    readonly outputFormat?: 'qcow2' | 'raw' | 'vmdk';
  };
  /** Sets properties on every image. */
  readonly injectMetadata?: {
    readonly properties: Readonly<Record<string, string>>;
    /**
     * Roles whose imports are left alone.
     * @default ['admin']
     */
    readonly ignoreUserRoles?: readonly string[];
  };
}

/** The steps that an imported image goes through before it is stored. */
export class ImportPlugins extends AttachableFeature<ImportPluginsProps> {
  readonly config: Sections;

  constructor(scope: Construct, id: string, props: ImportPluginsProps = {}) {
    super(scope, id, 'importPlugins', props);
    const { decompression, conversion, injectMetadata } = this.props;
    const { outputFormat, ignoreUserRoles } = IMPORT_PLUGIN_DEFAULTS;
    // Glance runs them in this order. Conversion must see the image, not its archive.
    const plugins = [
      decompression && 'image_decompression',
      conversion && 'image_conversion',
      injectMetadata && 'inject_image_metadata',
    ].filter((plugin) => plugin !== undefined);

    this.config = literalSections({
      image_import_opts: { image_import_plugins: boundedList(plugins) },
      ...(conversion && {
        image_conversion: { output_format: conversion.outputFormat ?? outputFormat },
      }),
      ...(injectMetadata && {
        inject_metadata_properties: {
          inject: sortedEntries(injectMetadata.properties).map((pair) => pair.join(':')),
          ignore_user_roles: injectMetadata.ignoreUserRoles ?? ignoreUserRoles,
        },
      }),
    });
  }
}
