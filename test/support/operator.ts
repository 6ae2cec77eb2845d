import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { inCheckout } from '../../tools/checkout.js';
import { eventually } from './eventually.js';

export const CLI = inCheckout('dist/operator/cli/main.js');

export interface OperatorProps {
  readonly kubeconfig?: string;
  /** Watched, and also the home of its state, so that operators can share a cluster. */
  readonly namespace?: string;
  readonly flags?: readonly string[];
  readonly env?: Record<string, string>;
  /** The log message to wait for. */
  readonly until?: string;
}

export type RunningOperator = Awaited<ReturnType<typeof startOperator>>;

/** `glance-operator run` as a process of its own, without webhooks. */
export async function startOperator(props: OperatorProps = {}) {
  const { kubeconfig = process.env.TEST_KUBECONFIG, namespace, flags = [], env } = props;
  const child = spawn(
    process.execPath,
    [
      CLI,
      'run',
      '--enable-webhooks=false',
      '--metrics-bind-address=127.0.0.1:0',
      '--health-probe-bind-address=127.0.0.1:0',
      ...(namespace ? [`--namespace=${namespace}`, `--state-namespace=${namespace}`] : []),
      ...flags,
    ],
    { env: { ...process.env, KUBECONFIG: kubeconfig, ...env }, stdio: ['ignore', 'pipe', 'pipe'] },
  );
  const exited = once(child, 'close').then(([code, signal]) => code ?? signal);
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      lines.push(line);
      if (process.env.SHOW_OPERATOR_LOG) process.stderr.write(`${line}\n`);
    });
  }
  const entries = () =>
    lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  const logged = (msg: string) => entries().filter((entry) => entry.msg === msg);

  await eventually(
    () => child.exitCode !== null || logged(props.until ?? 'reconciling').length > 0,
  );
  if (child.exitCode !== null) throw new Error(`The operator ended:\n${lines.join('\n')}`);
  const { ports } = logged('starting')[0];

  async function metrics(): Promise<string> {
    return (await fetch(`http://127.0.0.1:${ports.metrics}/metrics`)).text();
  }

  /** The sum of the series that have this name, less its prefix, and all of these labels. */
  async function metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    const wanted = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
    return (await metrics())
      .split('\n')
      .filter((line) => line.split(/[{ ]/)[0] === `glance_operator_${name}`)
      .filter((line) => wanted.every((label) => line.includes(label)))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  return {
    pid: child.pid as number,
    ports,
    lines,
    logged,
    exited,
    metrics,
    metric,
    /** The finished Pulumi runs, all or those of the resources with this name. */
    runs: (name?: string) =>
      logged('Pulumi ran').filter(({ resource }) => !name || resource.endsWith(`/${name}`)),
    /** Resolves when no pass is under way or waiting, twice in a row with none in between. */
    async idle(): Promise<void> {
      let last = -1;
      await eventually(async () => {
        const busy = (await metric('queue_depth')) + (await metric('passes_running'));
        const before = last;
        last = busy > 0 ? -1 : await metric('pass_duration_seconds_count');
        return last >= 0 && last === before;
      });
    },
    async stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}
