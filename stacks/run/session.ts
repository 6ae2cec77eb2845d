import { readdirSync, readFileSync } from 'node:fs';

/**
 * Kills every process of a worker's session but the caller.
 *
 * Pulumi puts its provider in a process group of its own, so that outlives a kill of the CLI and of
 * the worker's group. Only Linux lists sessions; elsewhere the provider ends on losing its engine.
 */
export function killSession(leader: number): void {
  if (process.platform !== 'linux') {
    if (leader !== process.pid) kill(-leader);
    return;
  }
  const killed = new Set([process.pid]);
  // A process may start another between the listing and its death.
  for (let size = 0; size < killed.size;) {
    size = killed.size;
    for (const pid of membersOf(leader)) {
      if (!killed.has(pid)) kill(pid);
      killed.add(pid);
    }
  }
}

function membersOf(session: number): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && sessionOf(pid) === session);
}

function sessionOf(pid: number): number | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [, , , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(session);
  } catch {
    return undefined;
  }
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}
