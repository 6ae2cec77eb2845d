import type { Command } from 'commander';

export interface GlanceFlags {
  readonly namespace?: string;
  readonly clustersNamespace: string;
}

/** Adds the argument and the flags by which a command finds one Glance. */
export function addGlanceFlags(command: Command): Command {
  return command
    .argument('<name>', 'of the Glance')
    .option('-n, --namespace <name>', "of the Glance (default: the context's)")
    .option('--clusters-namespace <name>', 'where target clusters are registered', 'c5c3-clusters');
}
