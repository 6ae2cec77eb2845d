import type { Construct } from 'constructs';
import type { GlanceSpec } from '../../../crds/glance/index.js';
import type { ApiFeature } from './feature.js';
import { ImageCache } from './image-cache.js';
import { ImportFilter } from './import-filter.js';
import { ImportPlugins } from './import-plugins.js';
import { PrivateCa } from './private-ca.js';
import { ScratchVolumes } from './scratch-volumes.js';

/** The features that `spec` asks for. The first three are part of every Glance. */
export function featuresOf(scope: Construct, spec: GlanceSpec): ApiFeature[] {
  return [
    new ScratchVolumes(scope, 'ScratchVolumes', spec.staging),
    new ImportFilter(scope, 'ImportFilter', spec.importFiltering),
    new ImportPlugins(scope, 'ImportPlugins', spec.importPlugins),
    spec.imageCache && new ImageCache(scope, 'ImageCache', spec.imageCache),
    spec.caBundleSecretRef && new PrivateCa(scope, 'PrivateCa', spec.caBundleSecretRef),
  ].filter((feature) => feature !== undefined);
}
