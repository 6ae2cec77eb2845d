import { catalogFamily } from './catalog/family.js';
import type { Family } from './family.js';
import { glanceFamily } from './glance/family.js';

export const families: readonly Family[] = [glanceFamily, catalogFamily];
