#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../../crds/errors.js';
import type { DiffOptions } from './diff.js';
import type { ExecFlags } from './glance/exec.js';
import { addGlanceFlags } from './glance/flags.js';
import type { ImportFlags } from './glance/import/flags.js';
import type { StatusFlags } from './glance/status.js';
import { addManifestsFlags } from './manifests-flags.js';
import type { ManifestsFlags } from './manifests.js';
import { addRunFlags, operatorImageFlag, type RunFlags, siteSettingsFlag } from './run-flags.js';
import type { SynthOptions } from './synth.js';

// Each command imports its module only when it runs, so `validate` never waits for Pulumi to load.

const program = new Command('glance-operator')
  .description('Runs OpenStack Glance on Kubernetes.')
  .showHelpAfterError('Add --help for the usage.');

addRunFlags(program.command('run'))
  .description('Run the operator, on KUBECONFIG or in a pod.')
  .action(async (flags: RunFlags) => (await import('./run.js')).run(flags));

program
  .command('validate')
  .description('Check resources as admission would, without a cluster.')
  .argument('<file...>', 'YAML or JSON files, folders of them, or - for standard input')
  .action(async (files: string[]) => (await import('./validate.js')).validate(files));

program
  .command('synth')
  .description('Print the children that the operator would create, without a cluster.')
  .argument('<file...>', 'the resources, with the Secrets and ConfigMaps that they name')
  .option('--show-secrets', 'print the values of Secrets instead of masking them')
  .option('--hash-key-file <file>', 'a secret key for the hashes of credentials in names')
  .option('-n, --namespace <name>', 'for objects that name none', 'default')
  .option('--operator-namespace <name>', 'which a NetworkPolicy lets in', 'glance-operator-system')
  .addOption(siteSettingsFlag())
  .addOption(operatorImageFlag())
  .action(async (files: string[], options: SynthOptions) =>
    (await import('./synth.js')).synth(files, options),
  );

program
  .command('diff')
  .description('Show what applying the files would do. Exits 0 for nothing, 1 for changes, else 2.')
  .argument(
    '<file...>',
    'edited resources, Secrets and ConfigMaps; the rest comes from the cluster',
  )
  .option('-n, --namespace <name>', "for objects that name none (default: the context's)")
  .option('--kinds <families>', "that the operator serves, besides the files' own", 'glance')
  .option(
    '--operator-namespace <name>',
    'where it runs; empty outside a pod',
    'glance-operator-system',
  )
  .option('--state-namespace <name>', "of the Sites' session key (default: the operator's)")
  .option('--clusters-namespace <name>', 'where target clusters are registered', 'c5c3-clusters')
  .option('--cluster-domain <domain>', "the cluster's DNS domain", 'cluster.local')
  // A usage error exits with 2, because 1 means that there are differences, as it does for kubectl.
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .addOption(siteSettingsFlag())
  .addOption(operatorImageFlag())
  .action(async (files: string[], options: DiffOptions) =>
    (await import('./diff.js')).diff(files, options),
  );

addGlanceFlags(program.command('status'))
  .description('Show how a Glance is, and what to do next. Exits 0 if Ready, 1 if not, else 2.')
  .option('--bundle [file]', 'also write a .tar.gz for a bug report, with secrets masked')
  .option('--operator-namespace <name>', "for the operator's log", 'glance-operator-system')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .action(async (name: string, flags: StatusFlags) =>
    (await import('./glance/status.js')).status(name, flags),
  );

addGlanceFlags(program.command('exec'))
  .description("Run a command as a Job with a Glance's config, and exit with the command's code.")
  .usage('[options] <name> -- <command...>')
  .argument('<command...>', 'such as glance-manage db version')
  .option('--keep', 'leave the finished Job for a day instead of deleting it')
  .option('--start-timeout <duration>', 'how long the pod may take to start', '5m')
  .action(async (name: string, command: string[], flags: ExecFlags) =>
    (await import('./glance/exec.js')).exec(name, command, flags),
  );

program
  .command('import')
  .description('Print a Glance, its backends and their Secrets for an existing glance-api.conf.')
  .argument('<file...>', 'the config, and those files that it names which are not beside it')
  .option('--release <release>', "that the old Glance runs (default: the image's tag, or 2026.1)")
  .option('--image <reference>', 'a Glance image of that release')
  .option('--name <name>', 'of the Glance, with which the other names start', 'glance')
  .option('-n, --namespace <name>', 'for the objects (default: none)')
  .option('--show-secrets', 'print the values of Secrets instead of masking them')
  .action(async (files: string[], flags: ImportFlags) =>
    (await import('./glance/import.js')).importConfig(files, flags),
  );

addManifestsFlags(program.command('manifests'))
  .description('Print the objects that install the operator, for kubectl or GitOps.')
  .option('--crds', 'print the CRDs and the Namespace, which must be applied first, instead')
  .addHelpText(
    'after',
    '\nGive a list of names with commas, and other lists and maps as JSON or YAML.',
  )
  .action(async (flags: ManifestsFlags) => (await import('./manifests.js')).manifests(flags));

// A reader such as `head` may close the pipe before we are done.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  console.error(`glance-operator: ${messageOf(error)}`);
  process.exit(1);
}
