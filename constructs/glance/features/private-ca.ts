import type { Construct } from 'constructs';
import { DEFAULT_CA_BUNDLE_KEY } from '../../../crds/glance/index.js';
import { type MountedVolume, unlessEmpty } from '../../pod.js';
import { paths } from '../paths.js';
import { Feature } from './base.js';

const FILE = 'ca.crt';
const BUNDLE = `${paths.trust}/bundle.crt`;

/** Where Debian and Ubuntu, Red Hat, and SUSE keep the public authorities. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];

export interface PrivateCaProps {
  /** A Secret with certificates in PEM form. */
  readonly name: string;
  /** @default 'ca.crt' */
  readonly key?: string;
}

/** Certificate authorities to trust for Keystone, S3 and imports, beside the image's own. */
export class PrivateCa extends Feature<PrivateCaProps> {
  readonly volumes: readonly MountedVolume[];

  /**
   * keystoneauth, boto3 and urllib each read one of these variables. A variable names one file, so
   * the public and the private authorities are joined into one.
   */
  readonly env = ['REQUESTS_CA_BUNDLE', 'AWS_CA_BUNDLE', 'SSL_CERT_FILE'].map((name) => ({
    name,
    value: BUNDLE,
  }));

  readonly beforeStart = `for file in ${SYSTEM_BUNDLES.join(' ')} ${paths.privateCa}${FILE}; do
  if [ -f "$file" ]; then cat "$file"; echo; fi
done >${BUNDLE}`;

  constructor(scope: Construct, id: string, props: PrivateCaProps) {
    super(scope, id, 'caBundleSecretRef', props);
    const items = [{ key: unlessEmpty(props.key) ?? DEFAULT_CA_BUNDLE_KEY, path: FILE }];
    this.volumes = [
      {
        name: 'private-ca',
        source: { secret: { secretName: props.name, items } },
        mountPaths: [paths.privateCa],
        readOnly: true,
      },
      { name: 'trust', source: { emptyDir: { sizeLimit: '16Mi' } }, mountPaths: [paths.trust] },
    ];
  }
}
