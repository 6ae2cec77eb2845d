/**
 * A stand-in for the scheduler and the kubelet. It binds each pod and writes the status that the
 * namespace's rules call for. The pods are real objects, but nothing runs in them.
 */
import { kinds } from '../../../../crds/kinds.js';
import { ignoring, type Client } from '../../client.js';
import { UNSIMULATED_ANNOTATION } from '../controls.js';
import { connectionErrorOf } from '../mariadb/login.js';
import { syncPerNamespace } from '../per-namespace.js';
import { missingInput } from './inputs.js';
import { hasEnded, type Pod, runsToCompletion } from './pod.js';
import {
  matchesPod,
  STATUS_BEHAVIOURS,
  parseRules,
  readRules,
  ruleFor,
  type Rule,
} from './rules.js';
import { statusOf, unschedulableStatus } from './status.js';

const NODE = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'simulated-node' } };

/**
 * This range is reserved for documentation. Every namespace reuses it, since no packet is ever
 * sent.
 */
const ADDRESSES = Array.from({ length: 254 }, (_, index) => `192.0.2.${index + 1}`);

export async function simulatePods(client: Client): Promise<void> {
  const ready = { type: 'Ready', status: 'True', reason: 'Simulated' };
  await client.create({ ...NODE, status: { conditions: [ready] } });
  await client.patch(NODE, NODE.metadata.name, { spec: { taints: null } });
  syncPerNamespace(client, [kinds.Pod, kinds.ConfigMap, kinds.Secret], syncPods);
}

async function syncPods(client: Client): Promise<void> {
  const pods = (await client.list<Pod>(kinds.Pod)).filter(
    ({ metadata }) => !metadata.annotations?.[UNSIMULATED_ANNOTATION],
  );
  if (pods.length === 0) return;
  const rules = await readRules(client);
  const taken = new Set(pods.filter((pod) => !hasEnded(pod)).map(({ status }) => status.podIP));
  const free = ADDRESSES.filter((address) => !taken.has(address));
  const evicted = pods.filter(({ status }) => status.reason === 'Evicted');
  // Without a limit, each replacement of an evicted pod would be evicted in turn.
  const isActive = (rule: Rule): boolean =>
    rule.behaviour !== 'evict' ||
    evicted.filter((pod) => matchesPod(rule, pod)).length < rule.count;

  for (const pod of pods) {
    if (pod.metadata.deletionTimestamp) {
      if (!ruleFor(pod, rules, ['linger'])) await finishDeletion(client, pod).catch(ignoring(404));
      continue;
    }
    const address = hasEnded(pod) ? undefined : (pod.status.podIP ?? free.shift());
    if (!address) continue;
    const rule =
      ruleFor(pod, rules.filter(isActive), STATUS_BEHAVIOURS) ?? (await loginFailure(client, pod));
    if (rule?.behaviour === 'evict') evicted.push(pod);
    await advance(client, pod, address, rule).catch(ignoring(404));
  }
}

/** A Job's pod that could not log in to the simulated MariaDB fails, as if a rule said so. */
async function loginFailure(client: Client, pod: Pod): Promise<Rule | undefined> {
  const message = runsToCompletion(pod) && (await connectionErrorOf(client, pod));
  return message ? parseRules([{ behaviour: 'fail', message }])[0] : undefined;
}

async function advance(client: Client, pod: Pod, address: string, rule?: Rule): Promise<void> {
  const { name, uid } = pod.metadata;
  if (!pod.spec.nodeName) {
    if (rule?.behaviour === 'unschedulable') {
      await writeStatus(client, pod, unschedulableStatus(pod, rule));
      return;
    }
    const body = {
      apiVersion: 'v1',
      kind: 'Binding',
      metadata: { name, uid },
      target: { name: requiredNodeOf(pod) ?? NODE.metadata.name },
    };
    await client.request('POST', await client.pathOf(pod, `${name}/binding`), { body });
  }
  const failureRule = rule && ['run', 'unschedulable'].includes(rule.behaviour) ? undefined : rule;
  const missing = pod.status.phase === 'Pending' ? await missingInput(client, pod) : undefined;
  const changed = await writeStatus(client, pod, statusOf(pod, address, failureRule, missing));
  if (changed && missing?.mounted) await warn(client, pod, 'FailedMount', missing.message);
}

/** The DaemonSet controller names each pod's node in this way. */
function requiredNodeOf({ spec }: Pod): string | undefined {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0];
}

const lastWritten = new Map<string | undefined, string>();

/** Writes a status unless it is the one last written, and says whether it did. */
async function writeStatus(client: Client, pod: Pod, status: object): Promise<boolean> {
  const { name, uid } = pod.metadata;
  if (lastWritten.get(uid) === JSON.stringify(status)) return false;
  await client.patch(pod, `${name}/status`, { metadata: { uid }, status });
  lastWritten.set(uid, JSON.stringify(status));
  return true;
}

async function warn(client: Client, pod: Pod, reason: string, message: string): Promise<void> {
  const { name, namespace, uid } = pod.metadata;
  const now = new Date();
  await client.create({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name}.${now.getTime().toString(16)}` },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
    source: { component: 'simulated-kubelet' },
    type: 'Warning',
    reason,
    message,
    lastTimestamp: now,
  });
}

async function finishDeletion(client: Client, pod: Pod): Promise<void> {
  const { name, uid, deletionGracePeriodSeconds } = pod.metadata;
  if (deletionGracePeriodSeconds === 0) return;
  // The Job controller may keep its finalizer on a pod until the pod's phase is final.
  if (!hasEnded(pod)) await writeStatus(client, pod, { phase: 'Failed' });
  await client.delete(pod, name, { gracePeriodSeconds: 0, preconditions: { uid } });
  lastWritten.delete(uid);
}
