import { randomUUID } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { AUDIT_LOG } from '../../tools/cluster/control-plane.js';
import { sharedCluster } from './cluster.js';
import { eventually } from './eventually.js';

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

export interface AuditedRequest {
  /** `admin`, `controller-manager`, `stand-in`, or a service account's full name. */
  readonly user: string;
  readonly userAgent: string;
  readonly verb: string;
  readonly uri: string;
  readonly code: number;
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** The requests that the API server answers from now on, narrowed by any of their fields. */
export function recordRequests({ kubeconfig, client } = sharedCluster()) {
  const log = join(dirname(kubeconfig), AUDIT_LOG);
  const start = statSync(log).size;

  async function all(filter: Partial<AuditedRequest> = {}): Promise<AuditedRequest[]> {
    // The log trails the answers, so a request of our own marks the present in it.
    const mark = randomUUID();
    await client.request('GET', '/version', { query: { mark } });
    const recorded = await eventually(async () => {
      const [before, after] = (await text(createReadStream(log, { start }))).split(mark);
      return after !== undefined && before;
    });
    return recorded
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{"kind":"Event"'))
      .map((line) => JSON.parse(line))
      .filter(
        ({ verb, stage }) => stage === (verb === 'watch' ? 'ResponseStarted' : 'ResponseComplete'),
      )
      .map(({ user, userAgent, verb, requestURI: uri, responseStatus, objectRef = {} }) => {
        const { resource, subresource, namespace, name } = objectRef;
        const object = { resource, subresource, namespace, name };
        return { user: user.username, userAgent, verb, uri, code: responseStatus?.code, ...object };
      })
      .filter((request) => Object.entries(filter).every(([key, value]) => request[key] === value));
  }

  /** Leaves out dry runs. */
  async function writes(filter?: Partial<AuditedRequest>): Promise<AuditedRequest[]> {
    const requests = await all(filter);
    return requests.filter(({ verb, uri }) => WRITES.includes(verb) && !uri.includes('dryRun='));
  }

  return { all, writes };
}
