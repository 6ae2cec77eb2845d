import { realpath } from 'node:fs/promises';
import { GARAGE_VERSION, garageTool } from '../setup/garage.js';
import { useTools, which } from '../setup/tool.js';
import { buildImage, type Image } from './image.js';
import { copyProgram, filesLayer } from './layers.js';

/** Like Garage's own image, this one holds `/garage` and no shell. */
export async function garageImage(): Promise<Image> {
  await useTools(garageTool);
  const program = await realpath(which('garage') ?? 'garage');
  const layer = await filesLayer('garage', program, (root) => copyProgram(program, root, 'garage'));
  return buildImage({ name: 'garage', tag: `v${GARAGE_VERSION}`, layers: [layer], user: 0 });
}
