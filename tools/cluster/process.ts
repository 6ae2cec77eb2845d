import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lastLines } from '../setup/step.js';

// Descriptor 3 is a pipe from us, which the kernel closes however we die. The shell then kills
// its process group, the command included.
const TIED_TO_PARENT = '(read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-';

const STARTUP_LIMIT_MS = 180_000;
const STOP_LIMIT_MS = 15_000;

export interface ServerProps {
  /** As messages name it. */
  readonly name: string;
  readonly command: readonly string[];
  /** The file that its output is appended to. */
  readonly log: string;
  /** @default only PATH, so that no proxy or `ETCD_*` setting leaks in */
  readonly env?: NodeJS.ProcessEnv;
}

/** A background process that cannot outlive this one. */
export interface Server {
  readonly pid: number | undefined;
  readonly exited: Promise<void>;
  /** Waits for `check`; fails with the end of the log if the process ends first. */
  until(check: () => Promise<boolean> | boolean): Promise<void>;
  /** @param signal SIGKILL by default, and after 15 s in any case */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export function startServer({ name, command, log, env }: ServerProps): Server {
  const output = openSync(log, 'a');
  const child = spawn('/bin/sh', ['-c', TIED_TO_PARENT, name, ...command], {
    detached: true,
    env: env ?? { PATH: process.env.PATH },
    stdio: ['ignore', output, output, 'pipe'],
  });
  closeSync(output);
  let running = true;
  const exited = once(child, 'exit').then(() => {
    running = false;
    child.stdio[3]?.destroy();
  });
  const failure = (what: string): Error =>
    new Error(`${what}. Its log ends:\n${lastLines(readFileSync(log, 'utf8'))}`);

  return {
    pid: child.pid,
    exited,
    async until(check) {
      const deadline = Date.now() + STARTUP_LIMIT_MS;
      while (!(await check())) {
        if (!running) throw failure(`${name} ended unexpectedly`);
        if (Date.now() > deadline) throw failure(`${name} still runs, but the wait timed out`);
        await sleep(100);
      }
    },
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      const escalation = setTimeout(() => child.kill('SIGKILL'), STOP_LIMIT_MS);
      await exited;
      clearTimeout(escalation);
    },
  };
}

/** For `until`: whether an attempt ends without an error. */
export async function succeeds(attempt: () => Promise<unknown>): Promise<boolean> {
  try {
    await attempt();
    return true;
  } catch {
    return false;
  }
}

/** A private temporary folder that is removed even if this process is killed. */
export function scratchFolder(): { path: string; remove: () => void } {
  const path = mkdtempSync(join(tmpdir(), 'glance-cluster-'));
  // The pause lets the servers that write there die first.
  const janitor = spawn('/bin/sh', ['-c', 'read -r _; sleep 1; rm -rf "$1"', 'janitor', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true, maxRetries: 3 });
      janitor.kill('SIGKILL');
    },
  };
}

const handedOut = new Set<number>();

/** A free loopback port, below the range from which outgoing connections take theirs. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_768);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const probe = createServer().listen(port, '127.0.0.1');
    try {
      await once(probe, 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Resolves when this process is asked to end, which then no longer ends it by itself. */
export function interrupted(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
}
