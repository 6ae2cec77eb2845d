import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { inCheckout } from '../../tools/checkout.js';

/** Runs one operation of a Pulumi program, whose stack is kept in `folder`. */
export async function runProgram(program, folder, operation, config, env = {}) {
  const runner = inCheckout('test/library/run-program.js');
  const args = [runner, inCheckout(program), folder, operation, JSON.stringify(config)];
  const options = { env: { ...process.env, ...env } };
  return JSON.parse((await promisify(execFile)(process.execPath, args, options)).stdout);
}
