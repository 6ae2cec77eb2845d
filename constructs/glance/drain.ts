import { API_PORT } from './names.js';

/** Exists while a pod drains. Every container can write here, whatever its root allows. */
export const DRAINING = '/dev/shm/glance-draining';

/**
 * Sleeps while the pod leaves its Service, then waits for its connections: both servers cut their
 * transfers on SIGTERM. The grace period bounds it. Besides established ones (state 01), it waits
 * for those that the server has closed with bytes still unsent (04), which would go with the pod.
 */
export function drainScript(sleepSeconds: number): string {
  const port = API_PORT.toString(16).toUpperCase();
  const busy = `'^ *[0-9]+: [0-9A-F]+:${port} [0-9A-F:]+ 0[14] '`;
  return [
    `true >${DRAINING}`,
    `sleep ${sleepSeconds}`,
    `while grep -Eqs ${busy} /proc/net/tcp /proc/net/tcp6; do sleep 1; done`,
  ].join('; ');
}
