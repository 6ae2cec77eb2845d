import { readFileSync, writeFileSync } from 'node:fs';
import { parse } from 'yaml';

/** How to reach an API server, and as whom. */
export interface Credentials {
  readonly server: string;
  /** In PEM. */
  readonly ca: string;
  readonly token: string;
}

interface Kubeconfig {
  readonly clusters: [{ cluster: { server: string; 'certificate-authority-data': string } }];
  readonly users: [{ user: { token: string } }];
}

export function writeKubeconfig(path: string, { server, ca, token }: Credentials): string {
  const name = 'local';
  const cluster = { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  writeFileSync(path, JSON.stringify(kubeconfig, null, 2), { mode: 0o600 });
  return path;
}

/** Reads a file that {@link writeKubeconfig} wrote, and that kubectl may have rewritten since. */
export function readKubeconfig(path: string): Credentials {
  const { clusters, users } = parse(readFileSync(path, 'utf8')) as Kubeconfig;
  const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
  return { server, ca: Buffer.from(ca, 'base64').toString(), token: users[0].user.token };
}
