import type { Size } from 'cdk8s';
import type { Construct } from 'constructs';
import { type GlanceSpec, STAGING_DEFAULTS } from '../../../crds/glance/index.js';
import { literalSections } from '../../config/oslo.js';
import type { MountedVolume } from '../../pod.js';
import { paths } from '../paths.js';
import { AttachableFeature } from './base.js';
import { quantityOf } from './units.js';

export interface ScratchVolumesProps {
  /**
   * The size of each of the two volumes, beyond which the kubelet evicts the pod.
   * @default '10Gi'
   */
  readonly sizeLimit?: Size | string | number;
  /**
   * Sets no limit at all. It excludes `sizeLimit`.
   * @default false
   */
  readonly unbounded?: boolean;
}

/** The node-local space that an image import passes through. */
export class ScratchVolumes extends AttachableFeature<NonNullable<GlanceSpec['staging']>> {
  readonly config = literalSections({
    os_glance_staging_store: { filesystem_store_datadir: paths.staging },
    os_glance_tasks_store: { filesystem_store_datadir: paths.tasks },
  });
  override readonly volumes: readonly MountedVolume[];

  constructor(scope: Construct, id: string, props: ScratchVolumesProps = {}) {
    super(scope, id, 'staging', { ...props, sizeLimit: quantityOf(props.sizeLimit) });
    const sizeLimit = this.props.sizeLimit ?? STAGING_DEFAULTS.sizeLimit;
    const source = { emptyDir: props.unbounded ? {} : { sizeLimit: String(sizeLimit) } };
    this.volumes = [
      { name: 'staging', source, mountPaths: [paths.staging] },
      { name: 'tasks-work', source, mountPaths: [paths.tasks] },
    ];
  }
}
