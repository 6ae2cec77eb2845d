import { Construct } from 'constructs';
import type { GlanceBackendResource, GlanceResource } from '../../crds/glance/index.js';
import { checkHashKey, deriveHashKey } from '../config/hash.js';
import { loggingConfig } from '../config/logging.js';
import { HashedConfigMap, HashedSecret } from '../config/objects.js';
import { renderConfig } from '../config/pipeline.js';
import { readPolicy } from '../config/policy.js';
import type { Sources } from '../config/sources.js';
import { checkProps, subjectOf } from '../props.js';
import { checkExtensions, coreSections, pluginSections } from './api-conf.js';
import type { ApiFeature } from './features/feature.js';
import { withFeatures } from './features/given.js';
import { featuresOf } from './features/index.js';
import { childNames } from './names.js';
import { renderPaste } from './paste.js';
import { PATCH_FILES, PATCH_FILES_FOR_STORES } from './patches.js';
import { fileNames, paths } from './paths.js';
import { backendsProps, credentialProps } from './props.js';
import { namespaceOf, qualifiedName, type ResourceProps } from './resource.js';
import {
  checkAttached,
  needStorePatches,
  renderStores,
  storePolicy,
  storeSections,
} from './stores/index.js';

const secretProps = backendsProps.extend(credentialProps.shape);

interface BackendsProps extends ResourceProps {
  /** The stores to serve, exactly one of them the default. */
  readonly backends: readonly GlanceBackendResource[];
}

export interface BackendsSecretProps extends BackendsProps {
  /** The Secrets that the backends name. */
  readonly sources: Sources;
  /**
   * A random secret of at least 32 characters, which keys the hash in the Secret's name.
   * @default one is derived from the stores' credentials
   */
  readonly hashKey?: string;
}

/** The Secret with `backends.conf`, a section for each store, and the files that those name. */
export class BackendsSecret extends HashedSecret {
  constructor(scope: Construct, id: string, props: BackendsSecretProps) {
    checkProps(subjectOf(new.target, scope, id), secretProps, props);
    const { resource, hashKey } = props;
    checkHashKey(hashKey);
    const files = renderStores(props.backends, props.sources);
    super(scope, id, {
      baseName: childNames.backendsSecretBase(resource.metadata.name),
      namespace: namespaceOf(resource),
      files,
      hashKey: hashKey ?? deriveHashKey(qualifiedName(resource), Object.values(files)),
    });
  }
}

/** A ConfigMap for pods to mount, and the features and stores that it was written for. */
export interface MountedConfig {
  readonly name: string;
  readonly features: readonly ApiFeature[];
  /** The pods mount the claims of these stores. */
  readonly backends?: readonly GlanceBackendResource[];
}

export interface GlanceConfigProps extends BackendsProps {
  /** Needed only for the ConfigMap that `policyOverrides.configMapRef` names. */
  readonly sources?: Sources;
  /** Features such as an `ImageCache`. Each takes the place of its field in the resource's spec. */
  readonly features?: readonly ApiFeature[];
}

/** The ConfigMap with `glance-api.conf` and its companions. It holds no credential. */
export class GlanceConfig extends Construct implements MountedConfig {
  readonly configMap: HashedConfigMap;
  readonly name: string;
  /** The Glance with each given feature in the place of its field. */
  readonly resource: GlanceResource;
  /** The features that were given, and those that the spec asks for besides. */
  readonly features: readonly ApiFeature[];
  readonly backends: readonly GlanceBackendResource[];

  constructor(scope: Construct, id: string, props: GlanceConfigProps) {
    super(scope, id);
    const subject = subjectOf(new.target, scope, id);
    checkProps(subject, backendsProps, props);
    const resource = withFeatures(subject, props.resource, props.features);
    const { spec } = resource;
    checkExtensions(resource);
    checkAttached(resource, props.backends);
    this.resource = resource;
    this.features = featuresOf(this, spec, props.features);
    this.backends = props.backends;

    const logging = loggingConfig(spec.logging, paths.config);
    const filters = this.features.flatMap(({ filter }) => filter ?? []);
    this.configMap = new HashedConfigMap(this, 'ConfigMap', {
      baseName: childNames.configMapBase(resource.metadata.name),
      namespace: namespaceOf(resource),
      files: renderConfig({
        directory: paths.config,
        mainFile: fileNames.api,
        layers: [
          pluginSections(resource),
          coreSections(resource, props.backends),
          storeSections(props.backends),
          logging.sections,
          ...this.features.map(({ config }) => config),
          spec.extraConfig,
        ],
        policy: {
          ...storePolicy(props.backends),
          ...readPolicy(spec.policyOverrides, props.sources ?? {}),
        },
        files: {
          ...logging.files,
          ...(needStorePatches(props.backends) ? PATCH_FILES_FOR_STORES : PATCH_FILES),
          ...Object.fromEntries(this.features.flatMap(({ files = {} }) => Object.entries(files))),
          [fileNames.paste]: renderPaste(spec.middleware, filters),
        },
      }),
    });
    this.name = this.configMap.name;
  }
}
