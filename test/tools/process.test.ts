import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { scratchFolder, startServer } from '../../tools/cluster/process.js';
import { eventually } from '../support/eventually.js';
import { launch, processesMentioning } from './processes.js';

test('a folder is removed right after a server whose helpers were writing to it', async () => {
  const folder = scratchFolder();
  const helper = 'i=0; while :; do i=$((i + 1)); echo >"$0/$n.$i"; done';
  const server = startServer({
    name: 'writers',
    command: ['sh', '-c', `for n in 1 2 3 4; do (${helper}) & done; wait`, folder.path],
    log: join(folder.path, 'log'),
  });
  await server.until(() => existsSync(join(folder.path, '4.1')));

  await server.stop();
  folder.remove();

  await eventually(() => expect(processesMentioning(folder.path)).toEqual([]));
  expect(existsSync(folder.path)).toBe(false);
});

test('a program that leaves its folder still ends, and the folder goes after it', async () => {
  const program = `
    import { scratchFolder } from './dist/tools/cluster/process.js';
    console.log(scratchFolder().path);`;

  const { code, stdout } = await launch(['--input-type=module', '--eval', program]).ended;

  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('glance-cluster-') });
  await eventually(() => expect(existsSync(stdout.trim())).toBe(false));
});
