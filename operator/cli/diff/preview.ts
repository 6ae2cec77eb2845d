/**
 * The second step of `diff`. For each resource that the edits affect, it simulates the controller's
 * passes and then has Pulumi preview the children that result.
 */
import { pino } from 'pino';
import type { Family } from '../../../crds/family.js';
import { isKind } from '../../../crds/kinds.js';
import { idOf, type KubeObject, PAUSE_ANNOTATION, type Resource } from '../../../crds/object.js';
import { Pool } from '../../../stacks/engine/engine.js';
import { LiveReader } from '../../children/live-reader.js';
import { childNamespaceOf } from '../../children/ownership.js';
import { explainChanges } from '../../controllers/families.js';
import { desiredChildOf } from '../../children/pending-changes.js';
import type { ApiClient } from '../../kube/client.js';
import { Cluster, NamespaceNotWatchedError } from '../../kube/cluster.js';
import { Targets } from '../../kube/targets.js';
import { ownerOf } from '../../loop/pass.js';
import { TrackingReader } from '../../loop/tracking-reader.js';
import { distinct } from '../../manager/manager.js';
import type { Controller, Ownership } from '../../sdk/controller.js';
import type { Edit } from './edits.js';
import { Overlay } from './overlay.js';
import { previewSteps, type Step } from './pulumi-preview.js';
import { Simulation, type SimulationContext } from './simulation.js';

export interface PreviewOptions {
  readonly families: readonly Family[];
  readonly controllers: readonly Controller[];
  readonly client: ApiClient;
  readonly clustersNamespace: string;
  /** The ids of the objects that the files lead to, besides the edits. */
  readonly expected: ReadonlySet<string>;
}

/** What the operator would do for one resource. */
export interface Preview {
  readonly resource: Resource;
  readonly paused: boolean;
  /** Whether its kind has children at all. */
  readonly ownsChildren: boolean;
  readonly steps: readonly Step[];
  /** The children that are in the cluster, by id. */
  readonly before: ReadonlyMap<string, KubeObject>;
  readonly simulation: Simulation;
  /** What the resource's family has to add, such as whether the schema migrates. */
  readonly explanation: readonly string[];
}

type ResolveCluster = (name: string | undefined) => Promise<Cluster>;

interface Tools extends Pick<PreviewOptions, 'expected'> {
  readonly resolve: ResolveCluster;
  readonly pool: Pool;
}

/** Previews each resource that is among the edits, or that reads an object which they change. */
export async function previewEdits(
  edits: readonly Edit[],
  options: PreviewOptions,
): Promise<Preview[]> {
  const { families, controllers, client, expected } = options;
  const owned = families.flatMap(({ owns }) => owns);
  const watched = distinct([...owned, ...families.flatMap(({ reads }) => reads)]);
  const listener = { objectChanged: () => undefined, stateChanged: () => undefined };
  const common = { listener, log: pino({ level: 'silent' }) };
  const edited = edits.map(({ after }) => after);
  const namespaces = [...new Set(edited.flatMap((object) => namespacesOf(object, controllers)))];
  const home = new Cluster({
    ...common,
    client,
    kinds: distinct([...families.flatMap(({ serves }) => serves), ...watched]),
    namespaces,
  });
  const namespace = options.clustersNamespace;
  const targets = new Targets({ ...common, home: client, namespace, kinds: watched });
  const resolve: ResolveCluster = async (name) =>
    name === undefined ? home : targets.resolve(name);
  const pool = new Pool({ kinds: distinct(owned), size: 1 });
  try {
    await home.started();
    const previews: Preview[] = [];
    for (const controller of controllers) {
      const stored = namespaces.flatMap((each) => home.list(controller.kind, each));
      for (const resource of resourcesOf(controller, stored, edited)) {
        const found = await watchingOnDemand(home, () =>
          previewResource(resource, controller, edited, { resolve, pool, expected }),
        );
        previews.push(...found);
        edited.push(...found.flatMap((each) => effectsOf(each, controller)));
      }
    }
    return previews;
  } finally {
    pool.close();
    targets.stop();
    home.stop();
  }
}

/**
 * A resource may refer to a namespace that the files do not name, as a catalog entry does to that of
 * its ControlPlane. Watching every namespace would take cluster-wide rights, so each is added when a
 * simulation first reads it, and the simulation starts again.
 */
async function watchingOnDemand<T>(home: Cluster, simulate: () => Promise<T>): Promise<T> {
  try {
    return await simulate();
  } catch (error) {
    if (!(error instanceof NamespaceNotWatchedError)) throw error;
    await home.addNamespace(error.namespace);
    return watchingOnDemand(home, simulate);
  }
}

/** Returns the kind's resources from the cluster and the edits, preferring the edited ones. */
function resourcesOf(
  { kind }: Controller,
  stored: readonly KubeObject[],
  edited: readonly KubeObject[],
): Resource[] {
  const all = [...stored, ...edited.filter((each) => isKind(each, kind))];
  return [...new Map(all.map((each) => [idOf(each), each as Resource])).values()];
}

/**
 * Returns what the operator would write, since other resources may read it. A GarageNode, for
 * example, reads the config that its GarageCluster writes.
 */
function effectsOf({ resource, simulation }: Preview, { ownership }: Controller): KubeObject[] {
  if (ownership?.targetCluster?.(resource) !== undefined) return [];
  const written = [...simulation.changes.keys()].flatMap((id) => simulation.children.get(id) ?? []);
  return written.length > 0 ? [simulation.resource, ...written] : [];
}

/** Returns the object's namespace, and that of its children if they are in another. */
function namespacesOf(object: KubeObject, controllers: readonly Controller[]): string[] {
  const ownership = controllers.find(({ kind }) => isKind(object, kind))?.ownership;
  const children = ownership?.childNamespace?.(object as Resource, undefined);
  return [object.metadata.namespace, children?.namespace].filter((name) => name !== undefined);
}

async function previewResource(
  resource: Resource,
  controller: Controller,
  edited: readonly KubeObject[],
  { resolve, pool, expected }: Tools,
): Promise<Preview[]> {
  const { ownership } = controller;
  if (!ownership || resource.metadata.deletionTimestamp) return [];
  const { context, home } = await simulationContextFor(
    resource,
    controller,
    ownership,
    edited,
    resolve,
  );
  const simulation = await Simulation.of(resource, { ...context, expected });
  if (!edited.some((object) => object === resource || home.reads.has(idOf(object)))) return [];

  const changes = [...simulation.changes.values()];
  const tree = {
    desired: changes.flatMap(({ child, live, removed }) =>
      child && !(removed && live) ? desiredChildOf(child, context.owner, live) : [],
    ),
    omitted: changes.flatMap(({ live, removed }) => (removed && live ? [live] : [])),
    kept: [...context.children].flatMap(([id, live]) => (simulation.changes.has(id) ? [] : [live])),
    replaced: [],
  };
  const steps = await previewSteps(pool, context.liveReader.client, tree);
  // The operator replaces a child in two runs, of which the preview has seen the first.
  const reported = steps.map((step) =>
    step.operation === 'delete' && simulation.children.has(step.id)
      ? { ...step, operation: 'replace' }
      : step,
  );
  const order = [...simulation.changes.keys()];
  return [
    {
      resource,
      paused: resource.metadata.annotations?.[PAUSE_ANNOTATION] === 'true',
      ownsChildren: ownership.owns.length > 0,
      steps: reported.sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id)),
      before: context.children,
      simulation,
      explanation: explainChanges(resource, simulation.written),
    },
  ];
}

async function simulationContextFor(
  resource: Resource,
  controller: Controller,
  ownership: Ownership<Resource>,
  edited: readonly KubeObject[],
  resolve: ResolveCluster,
): Promise<{ context: SimulationContext; home: Overlay }> {
  const owner = ownerOf(resource, ownership);
  const namespace = childNamespaceOf(owner);
  const live = async (name: string | undefined) =>
    new TrackingReader(await resolve(name), namespace, () => undefined);
  const overlays = new Map<string | undefined, Overlay>();
  async function cluster(name: string | undefined): Promise<Overlay> {
    const overlay = overlays.get(name) ?? new Overlay(await live(name), namespace);
    overlays.set(name, overlay);
    return overlay;
  }

  const home = await cluster(undefined);
  for (const object of edited) home.put(object);
  const target = ownership.targetCluster?.(resource)?.name;
  const children = await (await live(target)).childrenOf(owner, ownership.owns);
  const reader = await cluster(target);
  const liveReader = new LiveReader(reader.client, ownership.owns);
  return { home, context: { controller, owner, liveReader, reader, cluster, children } };
}
