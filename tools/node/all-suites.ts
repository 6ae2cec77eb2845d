/**
 * Runs the parts of `npm run e2e -- --all` at once: the slow integration tests, and a share of the
 * scenarios on each of several real nodes. One part computes while another waits for pods.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { inCheckout } from '../checkout.js';
import { interrupted } from '../cluster/process.js';

export interface AllSuitesProps {
  /** How many real nodes share the scenarios. */
  readonly nodes: number;
  readonly imagesFlag?: string;
  readonly jestArgs: readonly string[];
}

interface Part {
  readonly npmArgs: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

/** Resolves to an exit status, which is 0 only if every part has passed. */
export async function runAllSuites(props: AllSuitesProps): Promise<number> {
  const stopped = interrupted();
  const results = await Promise.all(partsOf(props).map((part) => runPart(part, stopped)));
  for (const { passed, minutes, command } of results)
    console.log(`${passed ? 'Passed' : 'FAILED'} in ${minutes} min: ${command}`);
  return results.every(({ passed }) => passed) ? 0 : 1;
}

function partsOf({ nodes, imagesFlag, jestArgs }: AllSuitesProps): Part[] {
  // A path among the arguments may leave a part without any file.
  const shared = jestArgs.length > 0 ? ['--passWithNoTests', ...jestArgs] : [];
  const shards = Array.from({ length: nodes }, (_, index) => ({
    npmArgs: ['run', 'e2e', '--', `--shard=${index + 1}/${nodes}`].concat(imagesFlag ?? [], shared),
  }));
  return [{ npmArgs: ['test', '--', ...shared], env: { SLOW_TESTS: '1' } }, ...shards];
}

async function runPart({ npmArgs, env = {} }: Part, stopped: Promise<NodeJS.Signals>) {
  const started = performance.now();
  const child = spawn('npm', ['--silent', ...npmArgs], {
    cwd: inCheckout(),
    env: { ...process.env, ...env },
    stdio: 'inherit',
    // npm does not pass a signal on to what its shell has started, so the whole group gets it.
    detached: true,
  });
  void stopped.then((signal) => {
    if (child.pid && child.exitCode === null) process.kill(-child.pid, signal);
  });
  const [status] = (await once(child, 'exit')) as [number | null];
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return {
    passed: status === 0,
    minutes: Math.round((performance.now() - started) / 60_000),
    command: [...variables, 'npm', ...npmArgs].join(' '),
  };
}
