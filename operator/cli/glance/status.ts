/**
 * The `status` command, which tells a person on call how a Glance is and what to do next. It only
 * reads. With `--bundle` it also writes an archive for a bug report.
 */
import { messageOf } from '../../../crds/errors.js';
import { connect } from './connect.js';
import type { GlanceFlags } from './flags.js';
import { describeGlance, isReady } from './status/report.js';
import { takeSnapshot } from './status/snapshot.js';

export interface StatusFlags extends GlanceFlags {
  readonly operatorNamespace: string;
  /** The file to write, or `true` for a name of our choosing. */
  readonly bundle?: string | true;
}

const EXIT = { ready: 0, notReady: 1, failed: 2 };

export async function status(name: string, flags: StatusFlags): Promise<void> {
  process.exitCode = await report(name, flags).catch((error: unknown) => {
    console.error(`glance-operator: ${messageOf(error)}`);
    return EXIT.failed;
  });
}

async function report(name: string, flags: StatusFlags): Promise<number> {
  const snapshot = await takeSnapshot(await connect(name, flags));
  console.log(describeGlance(snapshot));
  if (flags.bundle) {
    const { writeBundle } = await import('./status/bundle.js');
    const time = snapshot.now.toISOString().replace(/[-:]|\.\d+/g, '');
    const file = flags.bundle === true ? `${name}-${time}.tar.gz` : flags.bundle;
    const omissions = await writeBundle(file, snapshot, flags.operatorNamespace);
    for (const omission of omissions) console.error(`warning: ${omission}`);
    console.error(`Wrote ${file}. It names your hosts and users, so read it before you share it.`);
  }
  return isReady(snapshot.glance) ? EXIT.ready : EXIT.notReady;
}
