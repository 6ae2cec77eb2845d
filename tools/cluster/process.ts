/**
 * Starts background servers and makes temporary folders that cannot outlive this process, even if
 * it is killed. The local cluster, the real node and tests that need a server of their own use it.
 */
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

interface ServerProps {
  /** Error messages call the server by this name. */
  readonly name: string;
  readonly command: readonly string[];
  /** The server's output is appended to this file. */
  readonly log: string;
  /** @default only PATH, so that no proxy or `ETCD_*` setting leaks in */
  readonly env?: NodeJS.ProcessEnv;
}

export interface Server {
  readonly pid: number | undefined;
  readonly exited: Promise<void>;
  /** Waits for `check` to pass. If the process ends first, the error quotes the end of its log. */
  until(check: () => Promise<boolean> | boolean): Promise<void>;
  /** Sends `signal`, which is SIGKILL by default, and sends SIGKILL after 15 s in any case. */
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
    // Closing the pipe would end the server's helpers too, but only after the caller has gone on.
    if (child.pid) killProcessGroup(child.pid);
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

function killProcessGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** Returns whether an attempt ends without an error, in the form that `until` needs. */
export async function succeeds(attempt: () => Promise<unknown>): Promise<boolean> {
  try {
    await attempt();
    return true;
  } catch {
    return false;
  }
}

/** Makes a private temporary folder that is removed even if this process is killed. */
export function scratchFolder(): { path: string; remove: () => void } {
  const path = mkdtempSync(join(tmpdir(), 'glance-cluster-'));
  // The pause lets the servers that write there die first.
  const cleaner = spawn('/bin/sh', ['-c', 'read -r _; sleep 1; rm -rf "$1"', 'cleaner', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // A folder that a failed test has left must not keep this process from ending.
  cleaner.unref();
  return {
    path,
    remove() {
      try {
        rmSync(path, { recursive: true, force: true });
        cleaner.kill('SIGKILL');
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOTEMPTY') throw error;
        // A killed process still finishes the write that it is in, so the cleaner removes the rest.
        cleaner.stdin.end();
      }
    },
  };
}

const handedOut = new Set<number>();

/** Returns a free loopback port, below the range from which outgoing connections take theirs. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_768);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const listener = createServer().listen(port, '127.0.0.1');
    try {
      await once(listener, 'listening');
      await once(listener.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Resolves when a signal asks this process to end. The caller then has to end it. */
export function interrupted(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
}
