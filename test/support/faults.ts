import { once } from 'node:events';
import { createServer as createHttpsServer, request } from 'node:https';
import { connect, createServer, type Socket } from 'node:net';
import { expect } from '@jest/globals';
import { POLICY_API_VERSION as apiVersion } from '../../tools/cluster/admission-policies.js';
import { readKubeconfig, writeKubeconfig } from '../../tools/cluster/kubeconfig.js';
import { newCertificate } from '../operator/webhooks/harness.js';
import { freePort, type NamespaceClient } from './cluster.js';
import { eventually } from './eventually.js';

/**
 * Makes the API server refuse writes in this namespace to objects of this name, and resolves to
 * a function that allows them again. `message` is a CEL expression.
 */
export async function refuse(kube: NamespaceClient, name: string, message = "'not on my watch'") {
  const metadata = { name: `${kube.namespace}-${name}` };
  const rule = {
    apiGroups: ['*'],
    apiVersions: ['*'],
    resources: ['*'],
    operations: ['CREATE', 'UPDATE'],
  };
  await kube.apply({
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    metadata,
    spec: {
      matchConstraints: { resourceRules: [rule], namespaceSelector: selectorOf(kube) },
      validations: [
        { expression: `object.metadata.name != '${name}'`, messageExpression: message },
      ],
    },
  });
  const binding = { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata };
  await kube.apply({
    ...binding,
    spec: { policyName: metadata.name, validationActions: ['Deny'] },
  });
  const attempt = () =>
    kube.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } }, { dryRun: 'All' });
  await eventually(() => expect(attempt()).rejects.toThrow());
  return async () => {
    await kube.delete(binding, metadata.name);
    await eventually(attempt);
  };
}

export function selectorOf({ namespace }: NamespaceClient) {
  return { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
}

/** Starts a loopback TCP proxy to an API server, which a test can cut or leave open and silent. */
export async function faultyProxy(kubeconfig: string) {
  const credentials = readKubeconfig(kubeconfig);
  const upstreamPort = Number(new URL(credentials.server).port);
  const sockets = new Set<Socket>();
  let mode: 'up' | 'silent' | 'down' = 'up';
  let connections = 0;
  const track = (socket: Socket) => {
    sockets.add(
      socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket)),
    );
    return socket;
  };
  const server = createServer((client) => {
    connections++;
    track(client);
    if (mode === 'down') client.destroy();
    if (mode === 'up') client.pipe(track(connect(upstreamPort, '127.0.0.1'))).pipe(client);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    kubeconfig: writeKubeconfig(`${kubeconfig}.${port}`, {
      ...credentials,
      server: `https://127.0.0.1:${port}`,
    }),
    connections: () => connections,
    /** A connection that has been silenced stays silent, even after the mode is `up` again. */
    set(next: typeof mode) {
      mode = next;
      for (const socket of sockets) {
        if (next === 'down') socket.destroy();
        if (next === 'silent') socket.unpipe();
      }
    },
    close() {
      this.set('down');
      server.close();
    },
  };
}

/**
 * Starts a loopback proxy to an API server, which can answer 429 as flow control does under load.
 */
export async function throttlingProxy(kubeconfig: string) {
  const credentials = readKubeconfig(kubeconfig);
  const pair = newCertificate();
  let throttled = { requests: 0, retryAfter: '' };
  const server = createHttpsServer(pair, (incoming, outgoing) => {
    if (throttled.requests-- > 0) {
      outgoing.writeHead(429, { 'retry-after': throttled.retryAfter });
      return outgoing.end('Too many requests, please try again later.');
    }
    const { method, headers, url } = incoming;
    const options = { method, headers, ca: credentials.ca };
    incoming.pipe(
      request(credentials.server + url, options, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
      ),
    );
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    kubeconfig: writeKubeconfig(`${kubeconfig}.${port}`, {
      ...credentials,
      server: `https://127.0.0.1:${port}`,
      ca: pair.cert,
    }),
    throttle: (next: typeof throttled) => void (throttled = next),
    close: () => server.close().closeAllConnections(),
  };
}
