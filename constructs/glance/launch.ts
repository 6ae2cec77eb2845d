/**
 * Builds the command and environment with which `api-pod.ts` starts Glance. Releases before 2026.1
 * run Glance's own eventlet server. Later ones, and all that serve TLS, run under uWSGI.
 */
import {
  DEFAULT_EVENTLET_WORKERS,
  launchMode,
  UWSGI_DEFAULTS,
  type ApiServerSpec,
} from '../../crds/glance/index.js';
import { environmentName } from '../config/oslo.js';
import { shell } from '../pod.js';
import { ACCESS_LOG_FORMAT, FIND_ANY_ADDRESS, POD_IPS, REQUEST_BYTES } from '../serving.js';
import type { EnvVar } from '../workloads.js';
import { RESET_DRAIN } from './drain.js';
import { HTTPS_FILES } from './features/api-tls.js';
import { API_PORT } from './names.js';
import { LOAD_PATCHES } from './patches.js';
import { paths } from './paths.js';
import type { ApiResource } from './resource.js';

type ApiSpec = ApiResource['spec'];

/** uWSGI refuses a chunk of exactly its limit, and clients send up to 64 MiB. */
const CHUNK_LIMIT = 65 * 1024 * 1024;

/** How long a transfer may stall. uWSGI's own 4 and 60 seconds cut slow clients and slow stores. */
export const STALL_SECONDS = 900;

const IDLE_SECONDS = 60;

/**
 * How much uWSGI's HTTP router moves in one step; its default is 4 KiB. The first step of an upload
 * must fit into 64 KiB together with the request's headers.
 */
const ROUTER_BYTES = 32768;

/** How the API's container starts. */
interface Launch {
  readonly command: readonly string[];
  readonly env: readonly EnvVar[];
  /** Where the server looks for `backends.conf`. */
  readonly backendsPaths: readonly string[];
}

/** By default glibc gives each thread an arena of its own, and each arena keeps freed buffers. */
const FEW_ARENAS = { name: 'MALLOC_ARENA_MAX', value: '2' };

/**
 * The server's command line, behind a short script: only the pod knows whether it has an IPv6
 * address, and listening on `::` fails where the kernel has no IPv6.
 * @param beforeStart Further commands for that script.
 * @param hasBackendsFile Whether `backends.conf` is mounted. Glance refuses a folder that is missing.
 */
export function launchOf(
  spec: ApiSpec,
  beforeStart: readonly string[],
  hasBackendsFile = true,
): Launch {
  const start = (...lines: string[]): string[] => [
    ...shell([...beforeStart, RESET_DRAIN, LOAD_PATCHES, ...lines].join('\n')),
    'start',
  ];
  if (launchMode(spec) === 'eventlet') {
    const bindHost = environmentName('DEFAULT', 'bind_host');
    return {
      command: [
        ...start(`case "$POD_IPS" in *:*) export ${bindHost}=:: ;; esac`, 'exec "$@"'),
        ...['glance-api', '--config-dir', paths.config],
        ...(hasBackendsFile ? ['--config-dir', paths.backends] : []),
      ],
      // Eventlet cannot ask a client to close its connection, so a kept-alive one would keep a
      // stopping pod waiting until it is killed.
      env: [POD_IPS, FEW_ARENAS, ...optionDefault(spec, 'DEFAULT', 'http_keepalive', 'false')],
      backendsPaths: [paths.backends],
    };
  }
  return {
    command: [
      ...start(
        FIND_ANY_ADDRESS,
        spec.tls
          ? `exec "$@" --https "$any:${API_PORT},${HTTPS_FILES}"`
          : `exec "$@" --http "$any:${API_PORT}"`,
      ),
      ...uwsgiCommand(spec.apiServer?.uwsgi),
    ],
    env: [
      POD_IPS,
      FEW_ARENAS,
      { name: 'OS_GLANCE_CONFIG_DIR', value: paths.config },
      // An embedded Python does not fall back to UTF-8, and would fail to read such config.
      { name: 'LANG', value: 'C.UTF-8' },
      // Image conversion starts `sys.executable`, which here is uWSGI.
      ...optionDefault(spec, 'wsgi', 'python_interpreter', 'python3'),
    ],
    backendsPaths: [paths.backends, paths.wsgiConfig],
  };
}

/**
 * Sets an option through the environment. That would override `extraConfig`, so the variable is
 * left out if the user has set the option there.
 */
function optionDefault(spec: ApiSpec, section: string, key: string, value: string): EnvVar[] {
  return spec.extraConfig?.[section]?.[key] ? [] : [{ name: environmentName(section, key), value }];
}

/** `[DEFAULT] workers`, which only the eventlet server reads. */
export function configuredWorkers(spec: ApiSpec): number | undefined {
  const eventlet = launchMode(spec) === 'eventlet';
  return spec.apiServer?.workers ?? (eventlet ? DEFAULT_EVENTLET_WORKERS : undefined);
}

/** The processes in one pod that serve requests. */
export function workerCount(spec: ApiSpec): number {
  const { apiServer, extraConfig } = spec;
  if (launchMode(spec) === 'uwsgi') {
    return (apiServer?.uwsgi ?? UWSGI_DEFAULTS).processes;
  }
  const overridden = Number(extraConfig?.DEFAULT?.workers);
  return overridden >= 1 ? Math.ceil(overridden) : (apiServer?.workers ?? DEFAULT_EVENTLET_WORKERS);
}

function uwsgiCommand(settings: ApiServerSpec['uwsgi'] = UWSGI_DEFAULTS): string[] {
  const { processes, httpKeepAlive, httpKeepAliveTimeout, harakiri } = settings;
  const threads = settings.threads ?? UWSGI_DEFAULTS.threads;
  // The option's value is the idle timeout, except that 1 means "on".
  const keepAlive = `--http-keepalive=${Math.max(httpKeepAliveTimeout ?? IDLE_SECONDS, 2)}`;
  return [
    ['uwsgi', '--http-auto-chunked', '--http-chunked-input'],
    ['--chunked-input-limit', CHUNK_LIMIT],
    ['--buffer-size', REQUEST_BYTES, '--http-buffer-size', ROUTER_BYTES],
    ['--http-timeout', STALL_SECONDS, '--socket-timeout', STALL_SECONDS],
    ['--log-master', '--log-format', ACCESS_LOG_FORMAT],
    httpKeepAlive ? [keepAlive] : [],
    // Imports and the renewal of leases run in threads, even where requests have only one.
    ['--module', 'glance.wsgi.api:application', '--enable-threads'],
    ['--master', '--lazy-apps', '--need-app', '--processes', processes, '--threads', threads],
    // Otherwise SIGTERM makes uWSGI reload.
    ['--die-on-term'],
    harakiri === undefined ? [] : ['--harakiri', harakiri],
  ].flatMap((words) => words.map(String));
}
