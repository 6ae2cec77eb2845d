import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { scratchFolder, startServer } from '../../tools/cluster/process.js';
import { eventually } from '../support/eventually.js';
import { launch, processesMentioning } from './processes.js';

test('stopping a server ends its helpers, however late the shell that watches us runs', async () => {
  const folder = scratchFolder();
  // That shell is the server's only child at first. Pausing it does what a busy machine would.
  const script = 'pkill -STOP -P $$; (touch "$0/started"; sleep 60; touch "$0/late") & wait';
  const server = startServer({
    name: 'server',
    command: ['sh', '-c', script, folder.path],
    log: join(folder.path, 'log'),
  });
  await server.until(() => existsSync(join(folder.path, 'started')));
  expect(processesMentioning(folder.path)).toContainEqual(expect.stringContaining('/late'));

  await server.stop();
  folder.remove();

  await eventually(() => expect(processesMentioning(folder.path)).toEqual([]));
});

test('a program that leaves its folder still ends, and the folder goes after it', async () => {
  const program = `
    import { scratchFolder } from './dist/tools/cluster/process.js';
    console.log(scratchFolder().path);`;

  const { code, stdout } = await launch(['--input-type=module', '--eval', program]).ended;

  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('glance-cluster-') });
  await eventually(() => expect(existsSync(stdout.trim())).toBe(false));
});
