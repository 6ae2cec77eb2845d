import type { KubeObject } from '../../crds/object.js';
import type { Checkpoint } from './checkpoint.js';

export interface Declaration {
  readonly manifest: KubeObject;
  /** Child ids. Those that this run does not declare are there already. */
  readonly dependsOn: readonly string[];
  readonly ignoreChanges: readonly string[];
}

/** One Pulumi update. An entry that is neither declared nor excluded is deleted. */
export interface Run {
  readonly checkpoint: Checkpoint;
  readonly declarations: readonly Declaration[];
  /** URNs. */
  readonly exclude: readonly string[];
  readonly continueOnError: boolean;
}

/** What the pool sends to a worker. */
export interface RunRequest extends Run {
  readonly passphrase: string;
  /** The address at which the provider finds the cluster. */
  readonly server: string;
}

export interface RunResult {
  readonly checkpoint?: Checkpoint;
  /** Pulumi's complaint, which may quote a manifest. */
  readonly error?: string;
}
