import { paths } from '../paths.js';

const POLL_SECONDS = 30;

/**
 * The loop that keeps the image cache below `highWaterKiB`. It never exits by itself: its
 * container shares the pod's readiness, so a broken pruner would take every replica down.
 *
 * The three folders that `du` skips belong to the cleaner, which empties them only after a day.
 * If they counted, the pruner would run at every poll until then.
 */
export function maintenanceScript(
  highWaterKiB: bigint,
  intervalMillis: number,
  configDir?: string,
): string {
  const args = configDir ? ` --config-dir ${configDir}` : '';
  return `trap 'exit 0' TERM
log() { echo "glance-cache-maintenance $*" >&2; }
dir=${paths.imageCache}
high=${String(highWaterKiB)}
waited=0
failures=0
while true; do
  sleep ${POLL_SECONDS} & wait $!
  waited=$((waited + ${POLL_SECONDS}))
  if usage=$(du -sk --exclude=incomplete --exclude=invalid --exclude=queue "$dir"); then
    used=\${usage%%[!0-9]*}
    if [ "$waited" -lt ${Math.ceil(intervalMillis / 1000)} ] && [ "$used" -lt "$high" ]; then continue; fi
  else
    used=unknown
    log "unmeasured: could not measure $dir; running a pass anyway"
  fi
  waited=0
  passed=true
  glance-cache-pruner${args} || passed=false
  glance-cache-cleaner${args} || passed=false
  if ! $passed; then
    failures=$((failures + 1))
    log "failed: $failures consecutive, cache at $used KiB of $high"
  elif [ "$failures" -gt 0 ]; then
    log "recovered: after $failures consecutive failures"
    failures=0
  fi
done
`;
}
