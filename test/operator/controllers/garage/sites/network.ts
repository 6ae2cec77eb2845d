/**
 * A stand-in for the networks of several sites, made of TCP proxies on loopback. A pod's RPC port is
 * open only to its own site. Other sites must come through a load balancer, where they can be cut off.
 */
import { randomInt } from 'node:crypto';
import { connect, createServer, type Server, type Socket } from 'node:net';

type Target = { host: string; port: number } | undefined;

export class Network {
  /** A random part of 127/8 keeps two runs on one machine apart. */
  readonly #prefix = `127.${randomInt(10, 250)}`;
  readonly #cutOff = new Set<number>();
  readonly #links = new Set<{ sites: number[]; socket: Socket }>();
  readonly #lastHost = new Map<number, number>();

  /** Returns an address of the site that has not been used yet. */
  newAddress(site: number): string {
    const host = (this.#lastHost.get(site) ?? 0) + 1;
    this.#lastHost.set(site, host);
    return `${this.#prefix}.${site}.${host}`;
  }

  /**
   * Forwards the connections to an address of a site, and returns the function that ends them.
   * @param from The site that every connection counts as coming from. @default that of its address
   */
  listen(
    host: string,
    port: number,
    target: () => Target,
    { isPrivate = false, from = undefined } = {},
  ) {
    const siteOf = (address = '') => Number(address.split('.')[2]);
    const sockets = new Set<Socket>();
    const server: Server = createServer({ noDelay: true }, (socket) => {
      const sites = [from ?? siteOf(socket.remoteAddress), siteOf(host)];
      const to = target();
      socket.on('error', () => socket.destroy());
      if (!to || this.#isCut(sites) || (isPrivate && sites[0] !== sites[1]))
        return void socket.destroy();
      const [link, upstream] = [{ sites, socket }, connect({ ...to, noDelay: true })];
      this.#links.add(link);
      sockets.add(socket);
      upstream.on('error', () => socket.destroy());
      socket.on('close', () => {
        this.#links.delete(link);
        sockets.delete(socket);
        upstream.destroy();
      });
      socket.pipe(upstream).pipe(socket);
    }).listen(port, host);
    return () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    };
  }

  /** Ends and refuses every connection between this site and the others. Its processes run on. */
  cutOff(site: number): void {
    this.#cutOff.add(site);
    for (const { sites, socket } of this.#links) if (this.#isCut(sites)) socket.destroy();
  }

  reconnect(site: number): void {
    this.#cutOff.delete(site);
  }

  #isCut([from, to]: number[]): boolean {
    return from !== to && (this.#cutOff.has(from) || this.#cutOff.has(to));
  }
}
