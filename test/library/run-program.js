// Usage: node run-program.js PROGRAM FOLDER preview|up|destroy CONFIG_JSON
// Runs a Pulumi program inline, which needs no language host, and prints the result as JSON.
import { LocalWorkspace } from '@pulumi/pulumi/automation/index.js';

const [program, folder, operation, config] = process.argv.slice(2);

const stack = await LocalWorkspace.createOrSelectStack(
  {
    projectName: 'example',
    stackName: 'test',
    program: async () => ({ ...(await import(program)) }),
  },
  {
    workDir: folder,
    envVars: { PULUMI_BACKEND_URL: `file://${folder}`, PULUMI_CONFIG_PASSPHRASE: 'test' },
  },
);
await stack.setAllConfig(JSON.parse(config));
const { outputs, summary, changeSummary } = await stack[operation]();
console.log(JSON.stringify({ outputs, changes: changeSummary ?? summary.resourceChanges }));
