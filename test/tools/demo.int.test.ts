import { execSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { kinds } from '../../crds/kinds.js';
import { inCheckout } from '../../tools/checkout.js';
import { Client } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { launch, processesMentioning, temporaryFolder } from './processes.js';

test('npm start shows a Ready Glance, takes the edit it suggests, and ends on Ctrl-C', async () => {
  const TMPDIR = temporaryFolder();
  const demo = launch(['tools/bootstrap/main.js', 'tools/demo/main.js'], { TMPDIR });
  await demo.prints(/Running the operator/);
  await demo.prints(/Deployment +glance +2\/2 pods ready[^]*pods are simulated/);
  const [, kubeconfig, edit] = await demo.prints(/export KUBECONFIG=(.*)\n(.*)\n/);
  const [, metrics] = await demo.prints(/http:\/\/(.*)\/metrics/);

  execSync(edit, { cwd: inCheckout(), env: { ...process.env, KUBECONFIG: kubeconfig } });
  await eventually(async () => {
    const configMaps = await new Client(kubeconfig, 'openstack').list(kinds.ConfigMap);
    expect(JSON.stringify(configMaps)).toContain('debug = true');
  });

  demo.ctrlC();
  expect((await demo.ended).code).toBe(0);
  expect(processesMentioning(`--metrics-bind-address=${metrics}`)).toEqual([]);
  await eventually(() => expect(processesMentioning(TMPDIR)).toEqual([]));
  expect(readdirSync(TMPDIR)).toEqual([]);
}, 300_000);
