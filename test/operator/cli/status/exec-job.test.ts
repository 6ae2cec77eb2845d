import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { launchOf } from '../../../../constructs/glance/launch.js';
import { execJob } from '../../../../operator/cli/glance/exec/job.js';
import { glanceOf, release } from '../../../../tools/harness/glance.js';

const templateOf = (command, labels = {}) => ({
  metadata: { labels },
  spec: { containers: [{ name: 'glance-api', command }] },
});

test.each([
  ['eventlet', release('2025.2')],
  ['uWSGI', release('2026.1')],
  ['uWSGI with TLS', { ...release('2026.1'), tls: { secretRef: { name: 'tls' } } }],
])("the start script of %s runs the command without the server's arguments", (_, spec) => {
  const glance = glanceOf('glance', spec);
  // The script also removes a file of the pod, so this shell gets an `rm` that does nothing.
  const { command } = launchOf(glance.spec, ['rm() { :; }', 'echo prepared']);
  const job = execJob(glance, templateOf(command), ['echo', 'a b']);
  const [shell, ...args] = job.spec.template.spec.containers[0].command;
  const env = { PATH: process.env.PATH, POD_IPS: '192.0.2.1' };
  expect(execFileSync(shell, args, { env, encoding: 'utf8' })).toBe('prepared\na b\n');
});

test("a pod that is copied from a migration has neither that Job's command nor its labels", () => {
  const labels = { 'job-name': 'a', 'batch.kubernetes.io/controller-uid': 'b', team: 'c' };
  const source = templateOf(['/bin/sh', '-eu', '-c', 'glance-manage db sync'], labels);
  const { metadata, spec } = execJob(glanceOf(), source, ['true']).spec.template;
  expect(spec.containers[0].command).toEqual(['true']);
  expect(metadata.labels).toEqual({ team: 'c', 'app.kubernetes.io/component': 'exec' });
});
