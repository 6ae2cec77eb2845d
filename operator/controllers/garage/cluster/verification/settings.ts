import type { GarageClusterResource } from '../../../../../crds/garage/index.js';
import { durationToMillis } from '../../../../../crds/values/duration.js';

export interface Pauses {
  readonly nodePauseMs: number;
  readonly quietPeriodMs: number;
  readonly remoteHoldDownMs: number;
}

export function pausesOf({ spec }: GarageClusterResource): Pauses {
  const {
    nodePause = '2m',
    quietPeriod,
    remoteHoldDown = '15m',
  } = spec.layoutManagement?.redundancyVerification ?? {};
  // Garage looks for a block two RPC time-outs after it learns of it, and offers one that it no
  // longer needs to the other nodes after ten minutes. The default quiet period outlasts both.
  const rpcTimeoutMs = durationToMillis(spec.network?.rpcTimeout ?? '5m');
  const longestDelayMs = Math.max(2 * rpcTimeoutMs, durationToMillis('10m'));
  return {
    nodePauseMs: durationToMillis(nodePause),
    quietPeriodMs: quietPeriod ? durationToMillis(quietPeriod) : longestDelayMs + 60_000,
    remoteHoldDownMs: durationToMillis(remoteHoldDown),
  };
}
