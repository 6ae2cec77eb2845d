import { App, Chart } from 'cdk8s';
import { childrenOf } from '../../constructs/child.js';
import { renderYaml } from '../../constructs/config/index.js';
import { GlanceOperator } from '../../constructs/install/operator.js';
import { SettingsError, settingsFromText } from '../../constructs/install/settings.js';
import { flagOf } from './manifests-flags.js';

/** Prints what `pulumi up` installs, in an order that kubectl can apply. */
export function manifests(flags: Readonly<Record<string, string>>): void {
  try {
    const chart = new Chart(new App(), 'Chart');
    const operator = new GlanceOperator(chart, 'Operator', settingsFromText(flags));
    const documents = childrenOf(operator).map(({ manifest }) => renderYaml(manifest));
    process.stdout.write(documents.join('---\n'));
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    for (const { field, message } of error.problems) console.error(`${flagOf(field)}: ${message}`);
    process.exitCode = 1;
  }
}
