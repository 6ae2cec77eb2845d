// A worker runs one Pulumi update at a time, in a process of its own, because an inline program
// installs process-wide error handlers.
import { rmSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { PulumiCommand } from '@pulumi/pulumi/automation/index.js';
import { messageOf } from '../api/errors.js';
import { declareChildren } from './program.js';
import type { RunRequest, RunResult } from './run.js';
import { openScratchStack, readCheckpoint } from './scratch-stack.js';
import { killSession } from './session.js';

let pulumi: PulumiCommand | undefined;

async function perform(request: RunRequest): Promise<RunResult> {
  const folder = await mkdtemp(join(homedir(), 'run-'));
  try {
    pulumi ??= await PulumiCommand.get();
    const stack = await openScratchStack(folder, request, pulumi);
    const { declarations, exclude, continueOnError } = request;
    const update =
      declarations.length + exclude.length === 0
        ? stack.destroy({ continueOnError })
        : stack.up({
            program: () => declareChildren(Promise.resolve(declarations)),
            exclude: [...exclude],
            continueOnError,
          });
    const error = await update.then(() => undefined, complaintIn);
    if (error) killSession(process.pid);
    return { error, checkpoint: await readCheckpoint(folder) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Pulumi's error holds its whole output, in which the diagnostics start with `error:`. */
function complaintIn(error: unknown): string {
  const lines = messageOf(error).split('\n');
  const errors = lines.flatMap((line) => /\berror: (.*)/.exec(line)?.[1] ?? []);
  const summary = lines.find((line) => line.includes('Command ')) ?? lines[0] ?? '';
  return [...new Set(errors)].join('; ') || summary.replace(/: pulumi .*/, '').trim();
}

function dieWithOperator(): never {
  killSession(process.pid);
  rmSync(homedir(), { recursive: true, force: true, maxRetries: 3 });
  // The whole group, for platforms on which the session cannot be listed.
  process.kill(-process.pid, 'SIGKILL');
  process.exit(1);
}

process.on('disconnect', dieWithOperator);
if (!process.connected) dieWithOperator();

process.on('message', (request: RunRequest) => {
  void perform(request)
    .catch((error: unknown) => ({ error: messageOf(error) }))
    .then((result) => process.send?.(result));
});
