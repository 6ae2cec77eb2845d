import { App } from 'cdk8s';
import type { Construct } from 'constructs';
import type { GlanceSpec } from '../../../crds/glance/index.js';
import { ApiTls } from './api-tls.js';
import { ApplicationCredential } from './application-credential.js';
import { ExtraFiles } from './extra-files.js';
import type { ApiFeature, FeatureInput } from './feature.js';
import { ImageCache } from './image-cache.js';
import { ImportFilter } from './import-filter.js';
import { ImportPlugins } from './import-plugins.js';
import { inputsOf } from './inputs.js';
import { Notifications } from './notifications.js';
import { podExtrasOf } from './pod-extras.js';
import { PrivateCa } from './private-ca.js';
import { PropertyProtections } from './property-protections.js';
import { RequestMetrics } from './request-metrics.js';
import { ScratchVolumes } from './scratch-volumes.js';
import { SecretConfig } from './secret-config.js';
import { StagedImports, stagesImports } from './staged-imports.js';
import { UnifiedLimits } from './unified-limits.js';

/**
 * The features that `spec` asks for. The first three are part of every Glance.
 * @param given Features that exist already, and that `spec` has in their fields.
 */
export function featuresOf(
  scope: Construct,
  spec: GlanceSpec,
  given: readonly ApiFeature[] = [],
): ApiFeature[] {
  return [
    ...exportedFeatures(scope, spec, given),
    spec.tls && new ApiTls(scope, 'ApiTls', spec.tls),
    spec.serviceUser.applicationCredentialSecretRef &&
      new ApplicationCredential(scope, 'ApplicationCredential', spec.serviceUser),
    stagesImports(spec) ? new StagedImports(scope, 'StagedImports', spec) : undefined,
    spec.notifications && new Notifications(scope, 'Notifications', spec.notifications),
    spec.unifiedLimits && new UnifiedLimits(scope, 'UnifiedLimits', spec),
    spec.propertyProtections &&
      new PropertyProtections(scope, 'PropertyProtections', spec.propertyProtections),
    ...userAdditions(scope, spec),
  ].filter((feature) => feature !== undefined);
}

function exportedFeatures(
  scope: Construct,
  spec: GlanceSpec,
  given: readonly ApiFeature[],
): (ApiFeature | undefined)[] {
  const own = (field: keyof GlanceSpec) => given.find((feature) => feature.field === field);
  return [
    own('staging') ?? new ScratchVolumes(scope, 'ScratchVolumes', spec.staging),
    own('importFiltering') ?? new ImportFilter(scope, 'ImportFilter', spec.importFiltering),
    own('importPlugins') ?? new ImportPlugins(scope, 'ImportPlugins', spec.importPlugins),
    own('imageCache') ?? (spec.imageCache && new ImageCache(scope, 'ImageCache', spec.imageCache)),
    own('metrics') ?? (spec.metrics && new RequestMetrics(scope, 'RequestMetrics', spec.metrics)),
    own('caBundleSecretRef') ??
      (spec.caBundleSecretRef && new PrivateCa(scope, 'PrivateCa', spec.caBundleSecretRef)),
  ];
}

/** These come last, so that an option from a user's Secret wins over a feature's. */
function userAdditions(scope: Construct, spec: GlanceSpec): (ApiFeature | undefined)[] {
  const { secretConfig, extraFiles, deployment } = spec;
  return [
    secretConfig && new SecretConfig(scope, 'SecretConfig', secretConfig),
    extraFiles?.length ? new ExtraFiles(scope, 'ExtraFiles', extraFiles) : undefined,
    podExtrasOf(scope, deployment),
  ];
}

/** The entries of Secrets and ConfigMaps that the features of `spec` need. */
export function featureInputs(spec: GlanceSpec): FeatureInput[] {
  return inputsOf(featuresOf(new App(), spec));
}
