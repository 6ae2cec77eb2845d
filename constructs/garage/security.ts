/** The security contexts of a Garage pod whose spec names none. */
import type { k8s } from 'cdk8s-plus-28';
import { IMAGE_USER_ANNOTATION } from '../../crds/garage/index.js';
import type { Manifest } from '../workloads.js';
import type { NodeProps } from './names.js';

interface SecurityContexts {
  readonly pod: Manifest<k8s.PodSecurityContext>;
  readonly container: Manifest<k8s.SecurityContext>;
}

const USER = 1000;

/** Together, these two pass Pod Security `restricted`. */
const RESTRICTED: SecurityContexts = {
  pod: {
    runAsNonRoot: true,
    runAsUser: USER,
    runAsGroup: USER,
    fsGroup: USER,
    fsGroupChangePolicy: 'OnRootMismatch',
    seccompProfile: { type: 'RuntimeDefault' },
  },
  container: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
};

/** Garage's image runs as root. Of root's rights, this keeps only that to other users' files. */
const IMAGE_USER: SecurityContexts = {
  pod: { seccompProfile: { type: 'RuntimeDefault' } },
  container: {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'], add: ['DAC_OVERRIDE'] },
  },
};

/**
 * The kubelet applies no `fsGroup` to a host path, nor to some kinds of claim. Another user could then
 * read neither a pool's folders nor the files that the upstream operator's pods wrote as root.
 */
export function defaultSecurityOf({ cluster, node }: NodeProps): SecurityContexts {
  const isAnnotated = cluster.metadata.annotations?.[IMAGE_USER_ANNOTATION] === 'true';
  return isAnnotated || node.spec.hostPaths ? IMAGE_USER : RESTRICTED;
}
