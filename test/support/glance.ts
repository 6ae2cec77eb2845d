import { kinds } from '../../crds/kinds.js';
import type { Client } from './cluster.js';
import { eventsOf, secretOf, untilGone, untilReason } from './resources.js';

const apiVersion = 'glance.openstack.c5c3.io/v1alpha1';
export const GLANCE = { apiVersion, kind: 'Glance' };
export const BACKEND = { apiVersion, kind: 'GlanceBackend' };

export const CREDENTIALS = {
  database: 'db-Pa55-7c1e',
  service: 'svc-Pa55-90ab',
  accessKey: 'AKID-5d2f',
  secretKey: 's3-Secret-e44b',
};

export function secretsOf(glance = 'glance') {
  const { database, service, accessKey, secretKey } = CREDENTIALS;
  return [
    secretOf(`${glance}-in-db`, { username: 'glance', password: database }),
    secretOf(`${glance}-in-user`, { password: service }),
    secretOf(`${glance}-in-s3`, { 'access-key-id': accessKey, 'secret-access-key': secretKey }),
  ];
}

export function managed(glance = 'glance', fields = {}) {
  const secretRef = { name: `${glance}-in-db` };
  return { database: { clusterRef: { name: 'mariadb' }, database: glance, secretRef, ...fields } };
}

export function release(name: string) {
  return { openStackRelease: name, image: { repository: 'example.test/glance', tag: name } };
}

/** A brownfield Glance with one replica. Each field of `spec` replaces the default whole. */
export function glanceOf(name = 'glance', spec = {}, metadata = {}) {
  return {
    ...GLANCE,
    metadata: { name, ...metadata },
    spec: {
      ...release('2025.2'),
      deployment: { replicas: 1 },
      database: {
        host: 'db.example.test',
        database: 'glance',
        secretRef: { name: `${name}-in-db` },
      },
      cache: { servers: ['cache.example.test:11211'] },
      keystoneEndpoint: 'http://keystone.example.test:5000/v3',
      serviceUser: { secretRef: { name: `${name}-in-user` } },
      ...spec,
    },
  };
}

export function backendOf(
  glance = 'glance',
  { name = `${glance}-store`, secret = `${glance}-in-s3`, isDefault = true } = {},
) {
  const s3 = {
    host: 'http://s3.example.test:3900',
    bucket: name,
    credentialsSecretRef: { name: secret },
  };
  return {
    ...BACKEND,
    metadata: { name },
    spec: { glanceRef: { name: glance }, type: 'S3', isDefault, s3 },
  };
}

export async function applyAll(kube: Client, objects): Promise<void> {
  for (const object of objects) await kube.apply(object);
}

/** Applies a Glance with its Secrets and default backend, and does not wait. */
export function submit(kube: Client, name = 'glance', spec = {}, metadata = {}) {
  return applyAll(kube, [...secretsOf(name), backendOf(name), glanceOf(name, spec, metadata)]);
}

export async function install(kube: Client, name = 'glance', spec = {}, metadata = {}) {
  await submit(kube, name, spec, metadata);
  await untilReady(kube, name);
}

export function until(
  kube: Client,
  type: string,
  reason: string,
  message?: RegExp,
  name = 'glance',
) {
  return untilReason(kube, GLANCE, name, type, reason, message);
}

export async function untilReady(kube: Client, name = 'glance') {
  await untilReason(kube, GLANCE, name, 'Ready', 'AllReady');
  await untilReason(kube, GLANCE, name, 'Reconciled', 'Applied');
}

export function edit(kube: Client, spec, name = 'glance') {
  return kube.patch(GLANCE, name, { spec });
}

const STAMP = 'glance-operator/owner';

const CHILD_KINDS = [
  kinds.ConfigMap,
  kinds.Secret,
  kinds.Service,
  kinds.Deployment,
  kinds.Job,
  kinds.CronJob,
  kinds.PodDisruptionBudget,
  kinds.HorizontalPodAutoscaler,
  kinds.NetworkPolicy,
];

/** A Glance's stamped objects of Kubernetes' own kinds, as `Kind/name`. */
export async function childrenIn(kube: Client, name = 'glance') {
  const lists = await Promise.all(CHILD_KINDS.map((kind) => kube.list(kind, STAMP)));
  const own = lists
    .flat()
    .filter(({ metadata }) => metadata.annotations[STAMP].endsWith(`/${name}`));
  return Object.fromEntries(own.map((child) => [`${child.kind}/${child.metadata.name}`, child]));
}

export async function uidsIn(kube: Client, name = 'glance') {
  const children = Object.entries(await childrenIn(kube, name));
  return Object.fromEntries(children.map(([id, { metadata }]) => [id, metadata.uid]));
}

/** How many pod templates the Deployment has had. */
export async function rollouts(kube: Client, name = 'glance'): Promise<number> {
  const { metadata } = await kube.get(kinds.Deployment, name);
  return Number(metadata.annotations?.['deployment.kubernetes.io/revision']);
}

export async function mounted(kube: Client, name = 'glance') {
  const { volumes } = (await kube.get(kinds.Deployment, name)).spec.template.spec;
  const volume = (wanted: string) => volumes.find((each) => each.name === wanted);
  return {
    config: volume('config').configMap.name,
    backends: volume('backends').secret.secretName,
  };
}

export async function stateOf(kube: Client, name = 'glance') {
  const label = 'glance-operator/state-of';
  const all = await kube.list(kinds.Secret, label);
  return all.find(({ metadata }) => metadata.annotations[label].endsWith(`/${name}`));
}

export async function reasonsOf(kube: Client, name = 'glance'): Promise<string[]> {
  return (await eventsOf(kube, GLANCE, name)).map(({ reason }) => reason);
}

export function podsOf(kube: Client, name = 'glance', component = 'api') {
  return kube.list(
    kinds.Pod,
    `app.kubernetes.io/instance=${name},app.kubernetes.io/component=${component}`,
  );
}

/** Chooses one Glance's pods in a rule for `steerPods`. */
export function labelsOf(name: string, component: string) {
  return { 'app.kubernetes.io/instance': name, 'app.kubernetes.io/component': component };
}

export async function remove(kube: Client, name = 'glance', options = {}) {
  await kube.delete(GLANCE, name, options);
  await untilGone(kube, GLANCE, name);
}
