import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { inCheckout } from '../checkout.js';
import { interrupted } from '../cluster/process.js';
import { NODE_ADDRESS, NODE_FOLDER, NODE_NAME } from './addresses.js';
import { createHome, removeHome } from './home.js';

/** These point at clouds and proxies that do not exist inside the node. */
const FOREIGN_VARIABLE = /^OS_|_proxy$/i;

type Variables = Readonly<Record<string, string>>;

/** Inside a node: the path of a script that runs a command, or a shell, in that node. */
export function enterScript(): string | undefined {
  return process.env.GLANCE_NODE_ENTER;
}

/**
 * Runs a command in namespaces and cgroups of its own, and returns its exit status. All that it
 * started ends with it, or with this process.
 */
export async function isolate(command: readonly string[], variables: Variables): Promise<number> {
  const stopped = interrupted();
  const home = await createHome();
  const inside = { ...variables, GLANCE_NODE_ENTER: join(home.folder, 'enter') };
  const inherited = Object.entries(process.env).filter(([name]) => !FOREIGN_VARIABLE.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...inside,
    NODE_NAME,
    NODE_ADDRESS,
    NODE_FOLDER,
    NODE_HOME: home.folder,
    NODE_CGROUPS: home.cgroups.join('\n'),
  };
  const isolated = [inCheckout('tools/node/isolate.sh'), 'enter', ...command];
  // However this process dies, the kernel kills the child, and with it the whole PID namespace.
  const child = spawn('setpriv', ['--pdeathsig=KILL', ...isolated], { env, stdio: 'inherit' });
  const exit = once(child, 'exit') as Promise<[number | null]>;
  try {
    await writeFile(inside.GLANCE_NODE_ENTER, entering(Number(child.pid), inside), { mode: 0o700 });
    return await Promise.race([
      exit.then(([code]) => code ?? 1),
      stopped.then((signal) => 128 + constants.signals[signal]),
    ]);
  } finally {
    child.kill('SIGKILL');
    await removeHome(home.folder);
  }
}

function entering(pid: number, variables: Variables): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  return [
    '#!/bin/sh',
    '# Runs a command, or a shell, inside the node.',
    `unset $(env | cut -d= -f1 | grep -iE ${quoted(FOREIGN_VARIABLE.source)})`,
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${quoted(value)}`),
    '[ $# -gt 0 ] || set -- "${SHELL:-sh}"',
    `exec nsenter --target ${pid} --net --mount --uts --pid=/proc/${pid}/ns/pid_for_children \\`,
    '  env --chdir="$PWD" "$@"\n',
  ].join('\n');
}
