// Runs what the standalone constructs render against Glance's own programs, as plain processes. The
// database is SQLite, and /var/lib/glance is a temporary folder.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Testing } from 'cdk8s';
import { Deployment } from 'cdk8s-plus-28';
import { DbMigration, DbPurge, ImageCache, ImportPlugins, ScratchVolumes } from '../../index.js';
import { inCheckout } from '../../tools/checkout.js';
import { DEFAULT_RELEASE } from '../../tools/images/glance.js';
import { virtualenv } from '../../tools/setup/python.js';

const folder = mkdtempSync(join(tmpdir(), 'real-glance-'));
const database = join(folder, 'glance.sqlite');
afterAll(() => rmSync(folder, { recursive: true }));

let python;
beforeAll(async () => {
  const lock = readFileSync(inCheckout(`tools/images/locks/glance-${DEFAULT_RELEASE}.txt`), 'utf8');
  const requirements = lock.replace(/^uwsgi==.*\n/m, '');
  python = await virtualenv({ name: 'glance', requirements, lazy: true });
}, 600_000);

/** Runs a command with a container's environment, as the kubelet would expand it. */
async function runIn(container, [command, ...args] = container.command) {
  const variables = container.env.map(({ name, value = `sqlite:///${database}` }) => [
    name,
    value.replaceAll('$$', '$').replace('/var/lib/glance', folder),
  ]);
  const env = { ...Object.fromEntries(variables), PATH: `${dirname(python)}:${process.env.PATH}` };
  return (await promisify(execFile)(command, args, { env, cwd: folder })).stdout;
}

function attached(...features) {
  const chart = Testing.chart();
  const deployment = new Deployment(chart, 'own', { containers: [{ image: 'glance' }] });
  for (const [Feature, props] of features)
    new Feature(chart, Feature.name, props).attachTo(deployment);
  return chart.toJson()[0].spec.template.spec.containers;
}

test('a migration and a purge work with no config file', async () => {
  const chart = Testing.chart();
  const props = { image: { repository: 'glance', tag: '1' }, connection: { name: 'a', key: 'b' } };
  const { job } = new DbMigration(chart, 'sync', props);
  const { cronJob } = new DbPurge(chart, 'purge', { ...props, retentionDays: 7 });
  const [sync] = job.toJson().spec.template.spec.containers;
  const sql = (statement) =>
    runIn(sync, [
      'python',
      '-c',
      'import sqlite3, sys; print(sqlite3.connect(sys.argv[1], isolation_level=None).execute(sys.argv[2]).fetchall())',
      database,
      statement,
    ]);

  await runIn(sync);
  await sql(`insert into image_tags (image_id, value, created_at, deleted_at, deleted) values
    ('a', 'old', date(), datetime('now', '-8 days'), 1), ('a', 'new', date(), datetime('now', '-6 days'), 1)`);
  await runIn(cronJob.toJson().spec.jobTemplate.spec.template.spec.containers[0]);
  expect(await sql('select value from image_tags')).toBe("[('new',)]\n");
});

test("attached features win over the user's file, and put the cache into Glance's own pipeline", async () => {
  const injectMetadata = { properties: { cost: '$(HOME) $5' }, ignoreUserRoles: ['"quoted"'] };
  const [api] = attached(
    [ImageCache, { sizeLimit: '10Mi' }],
    [ScratchVolumes],
    [ImportPlugins, { conversion: { outputFormat: 'qcow2' }, injectMetadata }],
  );
  const paste = join(dirname(python), '../etc/glance/glance-api-paste.ini');
  writeFileSync(
    join(folder, 'glance-api.conf'),
    `[DEFAULT]\nenabled_backends = own:file\nimage_cache_max_size = 1\n` +
      `[glance_store]\ndefault_backend = own\n[own]\nfilesystem_store_datadir = ${folder}/own\n` +
      `[paste_deploy]\nflavor = keystone\nconfig_file = ${paste}\n`,
  );
  const reader = inCheckout('test/library/read-options.py');
  const env = [...api.env, { name: 'OS_GLANCE_CONFIG_DIR', value: folder }];
  const output = await runIn({ env: [...env, { name: 'OS_DATABASE__CONNECTION' }] }, [
    'python',
    reader,
  ]);
  expect(JSON.parse(output.trim().split('\n').at(-1))).toEqual({
    filters: expect.arrayContaining(['AuthProtocol', 'CacheFilter']),
    cacheBytes: 8 * 2 ** 20,
    staging: join(folder, 'staging'),
    plugins: ['image_conversion', 'inject_image_metadata'],
    format: 'qcow2',
    inject: { cost: '$(HOME) $5' },
    ignoredRoles: ['"quoted"'],
  });
});

test("an attached cache's sidecar prunes with no config file", async () => {
  const [, sidecar] = attached([ImageCache, { sizeLimit: '1Mi' }]);
  const cache = join(folder, 'image-cache');
  mkdirSync(cache, { recursive: true });
  const fill = `from glance.common import config; config.parse_cache_args([])
from glance.image_cache import ImageCache
for name in 'ab': ImageCache().cache_image_iter(name, [bytes(600_000)])`;
  await runIn(sidecar, ['python', '-c', fill]);
  const images = () => readdirSync(cache).filter((name) => name.length === 1);
  expect(images()).toHaveLength(2);

  const commands = sidecar.command.at(-1).match(/glance-cache-(pruner|cleaner).*(?= \|\|)/g);
  expect(commands).toHaveLength(2);
  for (const command of commands) await runIn(sidecar, command.split(' '));
  expect(images()).toHaveLength(1);
});
