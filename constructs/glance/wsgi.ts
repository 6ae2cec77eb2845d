import { DRAINING } from './drain.js';

/**
 * What uWSGI's workers run: Glance's own WSGI application, with two of uWSGI's habits mended.
 *
 * Where the kernel kills single processes for memory, uWSGI would replace a worker that cannot load
 * for ever. Giving up ends the container, which is when Kubernetes reports `OOMKilled`.
 *
 * uWSGI closes connections without saying so, which fails the request that follows. And a busy
 * client would stay with a draining pod until that is killed in the middle of a request. A download
 * closes its connection too, or a client whose store has failed would wait a minute for the rest.
 */
export function wsgiProgram(keepAlive: boolean): string {
  const closes = keepAlive
    ? `'HTTP_TRANSFER_ENCODING' in environ or path.endswith('/file') or os.path.exists('${DRAINING}')`
    : 'True';
  return `import os, uwsgi
if uwsgi.workers()[uwsgi.worker_id() - 1]['respawn_count'] and not uwsgi.total_requests():
    raise RuntimeError('a worker was killed before its first request, most likely for memory')

from glance.wsgi.api import application as glance

def application(environ, start_response):
    path = environ['PATH_INFO']
    def start(status, headers, *error):
        if ${closes}:
            headers = [*headers, ('Connection', 'close')]
        return start_response(status, headers, *error)
    return glance(environ, start)
`;
}
