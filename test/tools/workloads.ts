import { expect } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { eventually } from '../support/eventually.js';

const labels = { app: 'web' };
const main = { name: 'main', image: 'example.test/web:1' };

export function deployment(pod = {}, container = {}) {
  const spec = { containers: [{ ...main, ...container }], ...pod };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

export function job(restartPolicy = 'Never') {
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'sync' },
    spec: { backoffLimit: 4, template: { spec: { restartPolicy, containers: [main] } } },
  };
}

export const service = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'web' },
  spec: { selector: labels, ports: [{ port: 9292 }] },
};

/** Waits until some pod's status matches, and returns that pod. */
export function podWith(kube, status) {
  return eventually(async () => {
    const pods = await kube.list(kinds.Pod);
    const matches = (pod) => {
      try {
        expect(pod.status).toMatchObject(status);
        return true;
      } catch {
        return false;
      }
    };
    const pod = pods.find(matches) ?? pods[0];
    expect(pod?.status).toMatchObject(status);
    return pod;
  });
}

export function hasCondition(type, fields = {}) {
  return {
    conditions: expect.arrayContaining([
      expect.objectContaining({ type, status: 'True', ...fields }),
    ]),
  };
}

/** Waits until the object's status matches. */
export function statusBecomes(kube, object, status) {
  return eventually(async () => {
    expect((await kube.get(object, object.metadata.name)).status).toMatchObject(status);
  });
}
