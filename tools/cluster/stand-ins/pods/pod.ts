import type { V1Container, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import type { KubeObject } from '../../../../crds/object.js';

/** The official models are classes, but what we read is plain JSON. */
type Plain<T> = { [Key in keyof T]: Plain<T[Key]> };

export type Container = Plain<V1Container>;
export type Volume = Plain<V1Volume>;

export interface PodCondition {
  readonly type: string;
  readonly status: 'True' | 'False';
  readonly reason?: string;
  readonly message?: string;
  readonly lastTransitionTime?: string;
}

export interface PodStatus {
  readonly phase: 'Pending' | 'Running' | 'Succeeded' | 'Failed';
  readonly podIP?: string;
  readonly reason?: string;
  readonly message?: string;
  readonly conditions?: readonly PodCondition[];
}

export interface Pod extends KubeObject {
  readonly metadata: KubeObject['metadata'] & { readonly deletionGracePeriodSeconds?: number };
  readonly spec: Plain<V1PodSpec>;
  readonly status: PodStatus;
}

export function hasEnded({ status }: Pod): boolean {
  return status.phase === 'Succeeded' || status.phase === 'Failed';
}

/** Whether its containers are meant to finish, as a Job's are. */
export function runsToCompletion({ spec }: Pod): boolean {
  return spec.restartPolicy !== 'Always';
}
