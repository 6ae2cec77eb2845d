import { type Duration, Size } from 'cdk8s';
import { type AbstractPod, Cpu } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import {
  CACHE_FILTER_NAME,
  durationToMillis,
  type GlanceSpec,
  IMAGE_CACHE_DEFAULTS,
  quantityToBytes,
} from '../../../crds/glance/index.js';
import { literalSections } from '../../config/oslo.js';
import type { Sections } from '../../config/sections.js';
import { type ContainerProps, type MountedVolume, shell } from '../../pod.js';
import { CACHE_CONTAINER } from '../names.js';
import { paths } from '../paths.js';
import { attach, type AttachOptions, configure } from './attach.js';
import { AttachableFeature } from './base.js';
import { maintenanceScript } from './cache-maintenance.js';
import { variablesOf } from './environment.js';
import { durationOf, quantityOf } from './units.js';

/** One container without a CPU request would leave the autoscaler without its metric. */
const SIDECAR = { cpuMillis: 25, requestMiB: 64, limitMiB: 256 };

export interface ImageCacheProps {
  /**
   * The size of each pod's cache volume. The pruner keeps the cache at 80% of it.
   * @default '10Gi'
   */
  readonly sizeLimit?: Size | string | number;
  /**
   * How often to prune and clean while the cache is below that mark, such as `1h30m`.
   * @default '5m'
   */
  readonly maintenanceInterval?: Duration | string;
}

export interface ImageCacheAttachOptions extends AttachOptions {
  /**
   * The flavor in your `glance-api-paste.ini` whose pipeline has the filter `cache`.
   * @default 'keystone+caching', which Glance's own file has
   */
  readonly pasteFlavor?: string;
}

/** Keeps the images that a pod has served on its node, and prunes them from a sidecar. */
export class ImageCache extends AttachableFeature<NonNullable<GlanceSpec['imageCache']>> {
  readonly filter = {
    name: CACHE_FILTER_NAME,
    factory: 'glance.api.middleware.cache:CacheFilter.factory',
  };
  override readonly volumes: readonly MountedVolume[];

  readonly #sizeLimit: string;

  constructor(scope: Construct, id: string, props: ImageCacheProps = {}) {
    super(scope, id, 'imageCache', {
      ...props,
      sizeLimit: quantityOf(props.sizeLimit),
      maintenanceInterval: durationOf(props.maintenanceInterval),
    });
    this.#sizeLimit = String(this.props.sizeLimit ?? IMAGE_CACHE_DEFAULTS.sizeLimit);
    const source = { emptyDir: { sizeLimit: this.#sizeLimit } };
    this.volumes = [{ name: 'image-cache', source, mountPaths: [paths.imageCache] }];
  }

  get config(): Sections {
    return literalSections({
      DEFAULT: {
        image_cache_dir: paths.imageCache,
        // Glance's other driver records each pod in the database, and nothing removes those rows.
        image_cache_driver: 'sqlite',
        image_cache_max_size: String(this.#maxBytes),
      },
    });
  }

  sidecar(config: MountedVolume): ContainerProps {
    return {
      name: CACHE_CONTAINER,
      command: this.#command(paths.config),
      volumes: [config, ...this.volumes],
      resources: {
        requests: { cpu: `${SIDECAR.cpuMillis}m`, memory: `${SIDECAR.requestMiB}Mi` },
        limits: { memory: `${SIDECAR.limitMiB}Mi` },
      },
    };
  }

  /**
   * Adds the cache to a workload of your own that runs Glance's API. The sidecar runs the API's
   * image as the API's user, because both write the cache's database.
   */
  override attachTo(workload: AbstractPod, options: ImageCacheAttachOptions = {}): void {
    const { image, imagePullPolicy, securityContext } = attach(this, workload, options);
    const { user, group, ensureNonRoot, allowPrivilegeEscalation, capabilities, seccompProfile } =
      securityContext;
    const sidecar = workload.addContainer({
      name: CACHE_CONTAINER,
      image,
      imagePullPolicy,
      securityContext: {
        user,
        group,
        ensureNonRoot,
        allowPrivilegeEscalation,
        capabilities,
        seccompProfile,
      },
      command: this.#command(),
      resources: {
        cpu: { request: Cpu.millis(SIDECAR.cpuMillis) },
        memory: {
          request: Size.mebibytes(SIDECAR.requestMiB),
          limit: Size.mebibytes(SIDECAR.limitMiB),
        },
      },
    });
    configure(sidecar, this, variablesOf(this.config));
  }

  #command(configDir?: string): string[] {
    const interval = this.props.maintenanceInterval ?? IMAGE_CACHE_DEFAULTS.maintenanceInterval;
    return shell(maintenanceScript(this.#maxBytes / 1024n, durationToMillis(interval), configDir));
  }

  /**
   * This is 80% of the volume. The rest holds what is downloaded between two runs of the pruner.
   */
  get #maxBytes(): bigint {
    return (quantityToBytes(this.#sizeLimit) / 10n) * 8n;
  }
}
