import { startServer } from '../../../../../tools/cluster/process.js';

const RESTART_DELAY_MS = 1000;

/**
 * Runs a process, and starts it again whenever it ends, as `restartPolicy: Always` does. Garage relies
 * on that, since a joining node can panic if it hears of a layout's progress before it has the layout.
 */
export function startContainer(props: Parameters<typeof startServer>[0]) {
  let [server, restart, isStopped] = [undefined, undefined, false];

  function start() {
    server = startServer(props);
    void server.exited.then(() => {
      if (isStopped) return;
      process.stderr.write(`${props.name} ended, and is started again.\n`);
      restart = setTimeout(start, RESTART_DELAY_MS);
    });
  }

  start();
  return {
    until: (check: () => Promise<boolean>) => server.until(check),
    async stop() {
      isStopped = true;
      clearTimeout(restart);
      await server.stop('SIGTERM');
    },
  };
}
