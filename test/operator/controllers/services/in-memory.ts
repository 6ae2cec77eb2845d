import { Registry } from 'prom-client';
import { isKind } from '../../../../crds/kinds.js';
import { idOf } from '../../../../crds/object.js';
import { manifestHashOf, manifestToWrite } from '../../../../operator/children/manifest.js';
import { outlivesOwner } from '../../../../operator/children/ownership.js';
import { Overlay } from '../../../../operator/cli/diff/overlay.js';
import { withReadyStatus } from '../../../../operator/cli/diff/ready-status.js';
import { serviceControllers } from '../../../../operator/controllers/services/controller.js';
import { ownerOf } from '../../../../operator/loop/pass.js';
import { nextStatus } from '../../../../operator/loop/status.js';
import { appliedHashOf, needsReplacing } from '../../../../operator/sdk/index.js';
import { example, EXAMPLES } from '../../../constructs/services/examples.js';
import { merge } from '../../../golden/cases.js';
import { conditionIn } from '../../../support/resources.js';

const NAMESPACE = 'openstack';

export const ready = (type = 'Ready', status = 'True', more = {}) => ({
  conditions: [{ type, status, ...more }],
});

const server = (apiVersion: string, kind: string, name: string, status: object) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: NAMESPACE },
  status,
});

export const SERVERS = {
  mariaDb: server('k8s.mariadb.com/v1alpha1', 'MariaDB', 'mariadb', ready()),
  memcached: server('memcached.c5c3.io/v1beta1', 'Memcached', 'memcached', {
    ...ready(),
    serverList: ['memcached.openstack:11211'],
  }),
  rabbitMq: server(
    'rabbitmq.com/v1beta1',
    'RabbitmqCluster',
    'rabbitmq',
    ready('ClusterAvailable'),
  ),
};

/**
 * A stand-in for a cluster, which runs the real `observe` and `plan` on one of the examples. A child
 * is ready as soon as it is written, unless `statusOf` says otherwise.
 */
export class InMemoryService {
  resource;
  now = new Date('2026-01-01T00:00:00Z');
  plan;
  readonly events: string[] = [];
  /** The id of each child that was written, in order. */
  readonly written: string[] = [];
  readonly children = new Map();
  statusOf: (child) => object | undefined = () => undefined;
  /** What a pod answers through the API server's proxy. */
  answerOf: (pod: string) => string = () => '';
  readonly reader = new Overlay(
    {
      serves: () => true,
      get: async () => undefined,
      list: () => [],
      client: {
        get: async () => undefined,
        list: async () => ({ items: [] }),
        send: async ({ path }) => ({
          status: 200,
          body: this.answerOf(/http:([^:]+):/.exec(path)[1]),
        }),
      },
    },
    NAMESPACE,
  );
  readonly #controller;

  constructor(kind: string, spec: object = {}) {
    this.resource = merge(example(kind, spec), { metadata: { uid: 'uid', generation: 1 } });
    const context = { metrics: new Registry(), clusterDomain: 'cluster.local', inPod: false };
    this.#controller = serviceControllers(context).find((each) => isKind(this.resource, each.kind));
    this.put(...EXAMPLES.filter((object) => object.kind === 'Secret'), ...Object.values(SERVERS));
  }

  static async install(kind: string, spec: object = {}) {
    const service = new InMemoryService(kind, spec);
    await service.settle();
    return service;
  }

  put(...objects) {
    for (const object of objects) {
      this.reader.put(object);
      if (this.children.has(idOf(object))) this.children.set(idOf(object), object);
    }
  }

  putSecret(name: string, stringData: object) {
    this.put({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, namespace: NAMESPACE },
      stringData,
    });
  }

  remove(kind: string, name: string) {
    const object = { kind, metadata: { name, namespace: NAMESPACE } };
    this.reader.remove(object);
    this.children.delete(idOf(object));
  }

  child(kind: string, name: string) {
    return this.children.get(`${kind} ${NAMESPACE}/${name}`);
  }

  namesOf(kind: string): string[] {
    return [...this.children.values()]
      .filter((child) => child.kind === kind)
      .map(({ metadata }) => metadata.name)
      .sort();
  }

  condition(type: string) {
    return conditionIn(this.resource, type);
  }

  edit(spec: object) {
    const { generation } = this.resource.metadata;
    this.resource = merge(this.resource, { metadata: { generation: generation + 1 }, spec });
    return this.settle();
  }

  wait(seconds: number) {
    this.now = new Date(this.now.getTime() + seconds * 1000);
    return this.settle();
  }

  /** Runs passes until one changes nothing. Returns the workloads that they wrote, as `Kind name`. */
  async settle(): Promise<string[]> {
    const start = this.written.length;
    for (let passes = 0; await this.#pass(); passes++) {
      if (passes > 50) throw new Error(`the plan does not converge: ${this.written.slice(-5)}`);
    }
    return this.written
      .slice(start)
      .filter((id) => /^(Deployment|DaemonSet|Job) /.test(id))
      .map((id) => id.replace(`${NAMESPACE}/`, ''));
  }

  async #pass(): Promise<boolean> {
    const stateOf = () => JSON.stringify([this.resource, this.written.length, this.children.size]);
    const before = stateOf();
    const plan = (this.plan = this.#controller.plan(
      this.resource,
      await this.#observe(),
      this.now,
    ));
    const status = nextStatus(this.resource, plan, this.#controller.readiness, this.now);
    this.resource = {
      ...merge(this.resource, { metadata: { annotations: plan.annotations } }),
      status,
    };
    this.events.push(...(plan.events ?? []).map(({ reason }) => reason));

    const wanted = new Map((plan.children ?? []).map((child) => [idOf(child.manifest), child]));
    for (const [id, live] of this.children) {
      const isKept = plan.keep.includes(id) || outlivesOwner(live);
      if (wanted.has(id) ? needsReplacing(wanted.get(id), live) : !isKept)
        this.remove(live.kind, live.metadata.name);
    }
    for (const [id, child] of wanted) {
      if (this.#current(child)) continue;
      const manifest = manifestToWrite(child, ownerOf(this.resource, this.#controller.ownership));
      const object = withReadyStatus(manifest, this.children.get(id), this.now);
      this.children.set(id, object);
      this.put({ ...object, status: this.statusOf(object) ?? object.status });
      this.written.push(id);
    }
    return stateOf() !== before;
  }

  #current(child) {
    const live = this.children.get(idOf(child.manifest));
    return appliedHashOf(live) === manifestHashOf(child) ? live : undefined;
  }

  /** Observes a second time if there are polls, so that they have their results. */
  async #observe() {
    const [polls, answers] = [[], new Map()];
    const context = {
      children: { all: [...this.children.values()], current: (child) => this.#current(child) },
      results: new Map(),
      cluster: async () => this.reader,
      poll: (poll) => (polls.push(poll), answers.get(poll.id)),
      query: (query) => query.call(),
    };
    const observed = await this.#controller.observe(this.resource, context);
    if (polls.length === 0) return observed;
    for (const poll of polls) answers.set(poll.id, await poll.call());
    return this.#controller.observe(this.resource, context);
  }
}

export function podOf(service: string, component: string, name: string, nodeName = 'node') {
  const labels = {
    'app.kubernetes.io/name': service,
    'app.kubernetes.io/instance': service,
    'app.kubernetes.io/component': component,
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: NAMESPACE, uid: name, labels },
    spec: { nodeName, containers: [] },
    status: { phase: 'Running', podIP: '192.0.2.1' },
  };
}
