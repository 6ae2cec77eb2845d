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

/**
 * Glance's WSGI application, telling a client when not to reuse its connection. A busy client would
 * otherwise stay with a draining pod until that is killed in the middle of a request. And uWSGI
 * closes after a chunked upload without saying so, which fails the request that follows.
 */
export const CLOSING_APPLICATION = `import os
from glance.wsgi.api import application as glance

def application(environ, start_response):
    def start(status, headers, *error):
        if 'HTTP_TRANSFER_ENCODING' in environ or os.path.exists('${DRAINING}'):
            headers = [*headers, ('Connection', 'close')]
        return start_response(status, headers, *error)
    return glance(environ, start)
`;
