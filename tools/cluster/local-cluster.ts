/**
 * Starts a real etcd, kube-apiserver and kube-controller-manager on loopback, with stand-ins for
 * the pods and the MariaDB operator. The integration tests, the demo, the chaos run and the
 * benchmark all run on it.
 */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject, Resource } from '../../crds/object.js';
import { inCheckout } from '../checkout.js';
import { useTools } from '../setup/tool.js';
import { etcd, kubernetesServers, SERVER_VERSION } from '../setup/toolchain.js';
import { Client } from './client.js';
import { configureControlPlane, EGRESS_SOCKET, type User } from './control-plane.js';
import { writeKubeconfig } from './kubeconfig.js';
import { CRD } from './manifests.js';
import { scratchFolder, startServer, succeeds, type Server } from './process.js';
import { watch } from './watch.js';

const NEW_CRD_DEBOUNCE_MS = 1000;

interface LocalClusterProps {
  /** These CRDs are served by the time the cluster has started. */
  readonly crds?: readonly KubeObject[];
}

export interface LocalCluster {
  /**
   * This is the path of an administrator's kubeconfig. The servers' logs are in the same folder.
   */
  readonly kubeconfig: string;
  readonly client: Client;
  /** Kills the API server, and starts it again on the same port once `whileDown` has ended. */
  restartApiServer(whileDown?: () => Promise<void>): Promise<void>;
  stop(): Promise<void>;
}

export async function startLocalCluster(props: LocalClusterProps = {}): Promise<LocalCluster> {
  await useTools(etcd, kubernetesServers);
  const { path: folder, remove } = scratchFolder();
  const servers: Server[] = [];
  const stopping = new AbortController();

  function start(name: string, command: string[]): Server {
    stopping.signal.throwIfAborted();
    // The stand-ins choose their API versions by the release of the servers.
    const env = { PATH: process.env.PATH, KUBERNETES_VERSION: SERVER_VERSION };
    const server = startServer({ name, command, env, log: join(folder, `${name}.log`) });
    servers.push(server);
    return server;
  }

  async function stop(): Promise<void> {
    stopping.abort();
    await Promise.all(servers.map((server) => server.stop()));
    remove();
  }

  try {
    const controlPlane = await configureControlPlane(folder);
    const kubeconfigOf = (user: User): string =>
      writeKubeconfig(join(folder, `${user}.kubeconfig`), controlPlane.credentialsOf(user));
    const isReady = (): Promise<boolean> =>
      succeeds(() => new Client(controlPlane.credentialsOf('admin')).request('GET', '/readyz'));

    start('etcd', controlPlane.etcd);
    let apiServer = start('kube-apiserver', controlPlane.apiServer);
    await apiServer.until(isReady);
    const kubeconfig = kubeconfigOf('admin');
    const client = new Client(kubeconfig);

    const crds = await Promise.all((props.crds ?? []).map((crd) => client.create(crd)));
    for (const crd of crds) await apiServer.until(() => isEstablished(client, crd));

    const socket = join(folder, EGRESS_SOCKET);
    const program = inCheckout('dist/tools/cluster/stand-ins/main.js');
    const standIns = start('stand-ins', [
      process.execPath,
      program,
      kubeconfigOf('stand-in'),
      socket,
    ]);
    // A Job that starts by the clock would make a test's result depend on the time of day.
    const controllerManager = controlPlane.controllerManager(kubeconfigOf('controller-manager'), [
      'cronjob-controller',
    ]);
    let controllers = start('kube-controller-manager', controllerManager);
    await standIns.until(() => existsSync(socket));
    await controllers.until(() =>
      succeeds(() => client.request('GET', '/api/v1/namespaces/default/serviceaccounts/default')),
    );

    // The garbage collector looks for new kinds only when it starts and then every 30 s, which no
    // flag changes. A restart makes it notice a new CRD at once.
    onNewCrds(client, crds, stopping.signal, () => {
      void controllers.stop();
      controllers = start('kube-controller-manager', controllerManager);
    });

    async function restartApiServer(whileDown?: () => Promise<void>): Promise<void> {
      await apiServer.stop();
      try {
        await whileDown?.();
      } finally {
        apiServer = start('kube-apiserver', controlPlane.apiServer);
        await apiServer.until(isReady);
      }
    }

    return { kubeconfig, client, restartApiServer, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

export async function isEstablished(client: Client, crd: KubeObject): Promise<boolean> {
  const { status } = await client.get<Resource>(CRD, crd.metadata.name);
  return status?.conditions?.find(({ type }) => type === 'Established')?.status === 'True';
}

function onNewCrds(
  client: Client,
  known: KubeObject[],
  signal: AbortSignal,
  callback: () => void,
): void {
  const seen = new Set(known.map(({ metadata }) => metadata.uid));
  let debounce: NodeJS.Timeout | undefined;
  signal.addEventListener('abort', () => clearTimeout(debounce));
  function onCrd({ uid }: KubeObject['metadata']): void {
    if (seen.has(uid) || signal.aborted) return;
    seen.add(uid);
    clearTimeout(debounce);
    debounce = setTimeout(callback, NEW_CRD_DEBOUNCE_MS);
  }
  watch(client, CRD, onCrd, signal);
}
