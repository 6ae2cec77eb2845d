import { program } from 'commander';
import { useToolchain } from '../setup/toolchain.js';
import { runDemo } from './demo.js';
import { simulatedStage } from './stage.js';

const options = program
  .name('npm start --')
  .description('Starts a local cluster and the operator, and applies examples/.')
  .option(
    '--once',
    'clean up as soon as the Glance is Ready; exit 1 if it does not get there',
    false,
  )
  .parse()
  .opts<{ once: boolean }>();

await useToolchain();
await runDemo(await simulatedStage(), options);
