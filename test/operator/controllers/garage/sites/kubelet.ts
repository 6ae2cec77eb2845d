/**
 * A stand-in for the scheduler, the kubelet and the load balancers of one namespace. It runs each
 * Garage pod as a real process, from the pod's own ConfigMap and Secret, with a folder for each claim.
 */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'smol-toml';
import { kinds } from '../../../../../crds/kinds.js';
import { type Client, ignoring } from '../../../../../tools/cluster/client.js';
import { scratchFolder, succeeds } from '../../../../../tools/cluster/process.js';
import { startContainer } from './container.js';
import type { Network } from './network.js';

const RPC_PORT = 3901;
/** Garage listens here, behind the proxy that keeps other sites from the pod's RPC port. */
const INNER_RPC_PORT = 13901;

export class Kubelet {
  readonly folder = scratchFolder();
  /** The running pods by their UID. */
  readonly #processes = new Map();
  readonly #balancers = new Map();
  readonly #ended: Promise<void>;
  #pods = [];
  #services = [];
  #isStopping = false;

  constructor(
    readonly kube: Client,
    readonly network: Network,
    readonly site: number,
  ) {
    this.#ended = this.#run();
  }

  /** Returns where a Service would send a connection to one of its ports. */
  backendOf(serviceName: string, port: number) {
    const { selector, ports = [] } =
      this.#services.find(({ metadata }) => metadata.name === serviceName)?.spec ?? {};
    const { targetPort } = ports.find((each) => each.port === port) ?? {};
    const backends = this.#pods.flatMap(({ metadata, spec }) => {
      const isSelected =
        selector &&
        Object.entries(selector).every(([key, value]) => metadata.labels[key] === value);
      const { containerPort } =
        spec.containers[0].ports.find(({ name }) => name === targetPort) ?? {};
      const { host } = this.#processes.get(metadata.uid) ?? {};
      const inner = containerPort === RPC_PORT ? INNER_RPC_PORT : containerPort;
      return isSelected && host && inner ? { host, port: inner } : [];
    });
    return backends[Math.floor(Math.random() * backends.length)];
  }

  /** Takes a load balancer's address away, so that it is given another. */
  moveBalancer(serviceName: string): void {
    for (const close of this.#balancers.get(serviceName).ports.values()) close();
    this.#balancers.delete(serviceName);
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await this.#ended;
    for (const name of [...this.#balancers.keys()]) this.moveBalancer(name);
    await Promise.all([...this.#processes.keys()].map((uid) => this.#kill(uid)));
    this.folder.remove();
  }

  async #run(): Promise<void> {
    while (!this.#isStopping) {
      // An object may change or go during a round, and the next round then sees that.
      await this.#sync().catch(ignoring(404, 409, 422));
      await sleep(700);
    }
  }

  async #sync(): Promise<void> {
    this.#pods = await this.kube.list(kinds.Pod);
    this.#services = await this.kube.list(kinds.Service);
    for (const service of this.#services) {
      if (service.spec.type === 'LoadBalancer') await this.#balance(service);
    }
    for (const pod of this.#pods) {
      const { name, uid, deletionTimestamp } = pod.metadata;
      if (deletionTimestamp) {
        await this.#kill(uid);
        await this.kube.delete(pod, name, { gracePeriodSeconds: 0, preconditions: { uid } });
      } else if (!this.#processes.has(uid)) await this.#start(pod);
    }
  }

  async #balance({ metadata: { name }, spec, status }): Promise<void> {
    const balancer = this.#balancers.get(name) ?? {
      ip: this.network.newAddress(this.site),
      ports: new Map(),
    };
    this.#balancers.set(name, balancer);
    const { ip, ports } = balancer;
    for (const { port } of spec.ports.filter((each) => !ports.has(each.port)))
      ports.set(
        port,
        this.network.listen(ip, port, () => this.backendOf(name, port)),
      );
    if (status.loadBalancer.ingress?.[0].ip === ip) return;
    await this.kube.patch(kinds.Service, `${name}/status`, {
      status: { loadBalancer: { ingress: [{ ip }] } },
    });
  }

  async #start(pod): Promise<void> {
    const { name, uid } = pod.metadata;
    const host = this.network.newAddress(this.site);
    const file = join(this.folder.path, `${uid}.toml`);
    writeFileSync(file, await this.#configOf(pod, host));
    const env = {
      ...(await this.#variablesOf(pod)),
      PATH: process.env.PATH,
      GARAGE_CONFIG_FILE: file,
    };
    const body = {
      apiVersion: 'v1',
      kind: 'Binding',
      metadata: { name, uid },
      target: { name: 'simulated-node' },
    };
    await this.kube.request('POST', await this.kube.pathOf(pod, `${name}/binding`), { body });

    const log = join(this.folder.path, `${name}.log`);
    const server = startContainer({ name, command: ['garage', 'server'], log, env });
    const close = this.network.listen(host, RPC_PORT, () => ({ host, port: INNER_RPC_PORT }), {
      isPrivate: true,
    });
    this.#processes.set(uid, { host, server, close });
    await server.until(() => succeeds(() => fetch(`http://${host}:3903/health`)));
    const state = { running: { startedAt: new Date() } };
    const container = {
      name: 'garage',
      image: 'garage',
      imageID: '',
      ready: true,
      restartCount: 0,
      state,
    };
    const status = {
      phase: 'Running',
      podIP: host,
      podIPs: [{ ip: host }],
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [container],
    };
    await this.kube.patch(pod, `${name}/status`, { metadata: { uid }, status });
  }

  /** Moves the config's paths into the folders of the pod's volumes, and its listeners to `host`. */
  async #configOf({ metadata, spec }, host: string): Promise<string> {
    const { configMap } = spec.volumes.find((volume) => volume.configMap);
    const { data } = await this.kube.get(kinds.ConfigMap, configMap.name);
    const folderOf = (volumeName: string) => {
      const claim = spec.volumes.find(({ name }) => name === volumeName).persistentVolumeClaim;
      const path = join(this.folder.path, claim?.claimName ?? `${volumeName}-${metadata.uid}`);
      mkdirSync(path, { recursive: true });
      if (!claim && volumeName === 'data') writeFileSync(join(path, 'garage-marker'), '');
      return path;
    };
    return stringify({
      // This is the address that Garage would find for itself in a pod.
      rpc_public_addr: `${host}:${RPC_PORT}`,
      ...parse(data['garage.toml'].replaceAll(/\[::\]|0\.0\.0\.0/g, host)),
      metadata_dir: folderOf('metadata'),
      data_dir: folderOf('data'),
      rpc_bind_addr: `${host}:${INNER_RPC_PORT}`,
      rpc_bind_outgoing: true,
    });
  }

  async #variablesOf({ spec }) {
    const entries = spec.containers[0].env.map(async ({ name, value, valueFrom }) => {
      const ref = valueFrom?.secretKeyRef;
      const secret = ref && (await this.kube.get(kinds.Secret, ref.name));
      return [name, secret ? Buffer.from(secret.data[ref.key], 'base64').toString() : value];
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  async #kill(uid: string): Promise<void> {
    const { server, close } = this.#processes.get(uid) ?? {};
    this.#processes.delete(uid);
    close?.();
    await server?.stop();
  }
}
