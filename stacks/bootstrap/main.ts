// The `compiler` of Pulumi.yaml: it prints the program that `pulumi up` runs.
// Pulumi echoes all that a compiler prints, so the manifests go into files beside it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { SettingsError } from '../../constructs/install/settings.js';
import { manifestsFor, programOf } from './program.js';

const { PULUMI_CONFIG: config, PULUMI_STACK: stack = 'none' } = process.env;
const folder = `pulumi.out/${stack}`;
const fileOf = (part: string): string => `${folder}/${part}.yaml`;

try {
  // Pulumi first calls without a config, only to learn which plugins the program needs.
  const parts = config ? manifestsFor((JSON.parse(config) ?? {}) as Record<string, string>) : {};
  for (const [part, manifests] of Object.entries<object[]>(parts)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(fileOf(part), manifests.map((each) => JSON.stringify(each)).join('\n---\n'));
  }
  process.stdout.write(JSON.stringify(programOf(fileOf)));
} catch (error) {
  if (!(error instanceof SettingsError)) throw error;
  console.error(`the stack's config is invalid; mend it with \`pulumi config set\`:`);
  console.error(error.message);
  process.exitCode = 1;
}
