import { once } from 'node:events';
import { request, type ClientRequest, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { adminToken } from '../../../tools/node/neighbours/keystone.js';
import { checksumOf, MiB, OpenStack, rawDisk } from '../../../tools/node/openstack.js';
import { soon } from './namespace.js';

export interface StoredImage {
  id: string;
  checksum: string;
}

let token: Promise<string> | undefined;

/** The real client, and plain HTTP for what it cannot do and for polling, where it is too slow. */
export class Images extends OpenStack {
  async store(bytes = MiB): Promise<StoredImage> {
    const data = rawDisk(bytes);
    return { id: await this.upload('disk', data), checksum: checksumOf(data) };
  }

  async expectIntact({ id, checksum }: StoredImage): Promise<void> {
    expect(checksumOf(await this.download(id))).toBe(checksum);
  }

  /** Returns the id of an image that has no data yet. */
  async register(diskFormat = 'raw'): Promise<string> {
    const sent = await this.open('POST', '', { 'content-type': 'application/json' });
    sent.end(JSON.stringify({ name: 'disk', disk_format: diskFormat, container_format: 'bare' }));
    const response = await answerTo(sent);
    expect(response.statusCode).toBe(201);
    return ((await json(response)) as { id: string }).id;
  }

  async show(id: string): Promise<Record<string, unknown>> {
    return (await json(await this.get(`/${id}`))) as Record<string, unknown>;
  }

  async becomes(id: string, fields: Record<string, unknown>): Promise<void> {
    await soon(async () => {
      const image = await this.show(id);
      if (!image.os_glance_failed_import) expect(image).toMatchObject(fields);
    });
    expect(await this.show(id)).toMatchObject(fields);
  }

  /** Returns once the headers have come. The body flows only as fast as it is read. */
  async get(path: string): Promise<IncomingMessage> {
    const response = await answerTo((await this.open('GET', path)).end());
    expect(response.statusCode).toBe(200);
    return response;
  }

  async open(method: string, path: string, headers = {}): Promise<ClientRequest> {
    return request(`${this.endpoint}/v2/images${path}`, {
      method,
      agent: false,
      headers: { 'x-auth-token': await (token ??= adminToken()), ...headers },
    });
  }
}

export async function answerTo(sent: ClientRequest): Promise<IncomingMessage> {
  return (await once(sent, 'response'))[0];
}
