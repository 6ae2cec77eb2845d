/**
 * Writes the keys and settings of etcd, the API server and the controller manager, and builds their
 * command lines. The local cluster and the real node both start these servers.
 */
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { POLICY_FLAGS } from './admission-policies.js';
import type { Credentials } from './kubeconfig.js';
import { freePort } from './process.js';

/** Each administrator has its own token, so that the audit log shows who made a request. */
const USERS = ['admin', 'controller-manager', 'stand-in'] as const;
export type User = (typeof USERS)[number];

/** Other modules look for these two files in a cluster's folder. */
export const AUDIT_LOG = 'audit.log';
export const EGRESS_SOCKET = 'egress.sock';

// etcd wants every address in the form host:port. For a `unix://` address, it makes a socket of
// that name in its working directory.
const ETCD_CLIENT_SOCKET = 'client:0';
const ETCD_PEER_SOCKET = 'peer:0';

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver'] },
    { level: 'None', users: ['controller-manager', 'stand-in'], verbs: ['get', 'list', 'watch'] },
    { level: 'Metadata' },
  ],
};

interface ControlPlane {
  readonly etcd: string[];
  readonly apiServer: string[];
  controllerManager(kubeconfig: string, without?: readonly string[]): string[];
  /** Throws until the API server has made its certificate. */
  credentialsOf(user: User): Credentials;
}

/** Chooses ports, and writes keys and settings into `folder`. */
export async function configureControlPlane(folder: string): Promise<ControlPlane> {
  const write = (name: string, content: string | object): string => {
    writeFileSync(
      join(folder, name),
      typeof content === 'string' ? content : JSON.stringify(content),
      { mode: 0o600 },
    );
    return join(folder, name);
  };
  const port = await freePort();
  const etcdFolder = join(folder, 'etcd');
  mkdirSync(etcdFolder, { recursive: true, mode: 0o700 });
  const secret = randomUUID();
  const tokens = USERS.map((user) => `${user}-${secret},${user},${user},system:masters\n`);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const key = write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  const certificate = join(folder, 'apiserver.crt');

  return {
    etcd: etcdIn(etcdFolder),
    apiServer: command('kube-apiserver', {
      'etcd-servers': `unix://${join(etcdFolder, ETCD_CLIENT_SOCKET)}`,
      'cert-dir': folder,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port,
      // The `kubernetes` Service could not have a loopback endpoint.
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.96.0.0/16',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'token-auth-file': write('tokens.csv', tokens.join('')),
      'authorization-mode': 'RBAC',
      'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
      'enable-priority-and-fairness': false,
      'egress-selector-config-file': write('egress.json', egressTo(join(folder, EGRESS_SOCKET))),
      'audit-policy-file': write('audit-policy.json', AUDIT_POLICY),
      'audit-log-path': join(folder, AUDIT_LOG),
      'audit-log-maxsize': 2000,
      ...POLICY_FLAGS,
    }),
    controllerManager: (kubeconfig, without = []) =>
      command('kube-controller-manager', {
        kubeconfig,
        // The simulated node sends no heartbeats.
        controllers: ['*', 'node-lifecycle-controller', ...without].join(',-'),
        'leader-elect': false,
        'secure-port': 0,
        'kube-api-qps': 1000,
        'kube-api-burst': 2000,
        'service-account-private-key-file': key,
        'root-ca-file': certificate,
        'flex-volume-plugin-dir': join(folder, 'volume-plugins'),
      }),
    credentialsOf: (user) => ({
      server: `https://127.0.0.1:${port}`,
      ca: readFileSync(certificate, 'utf8'),
      token: `${user}-${secret}`,
    }),
  };
}

/**
 * etcd has no authentication here, so every user of the machine could read Secrets through a TCP
 * port. It listens only on Unix sockets in `folder`, which other users cannot enter.
 */
function etcdIn(folder: string): string[] {
  const [clientUrl, peerUrl] = [`unix://${ETCD_CLIENT_SOCKET}`, `unix://${ETCD_PEER_SOCKET}`];
  const etcd = command('etcd', {
    'data-dir': join(folder, 'data'),
    'listen-client-urls': clientUrl,
    'advertise-client-urls': clientUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    'enable-grpc-gateway': false,
    'unsafe-no-fsync': true,
  });
  return ['/bin/sh', '-c', 'cd "$0" && exec "$@"', folder, ...etcd];
}

type Flags = Readonly<Record<string, string | number | boolean>>;

export function command(name: string, values: Flags): string[] {
  return [name, ...flags(values)];
}

export function flags(values: Flags): string[] {
  return Object.entries(values).map(([flag, value]) => `--${flag}=${String(value)}`);
}

/** Makes the API server connect to a Unix socket wherever it would connect to a pod or a node. */
function egressTo(udsName: string): object {
  const connection = { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName } } };
  return {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [{ name: 'cluster', connection }],
  };
}
