import type { Family } from '../family.js';
import { CONTROL_PLANE } from './control-plane.js';
import { catalogEntryKind } from './entry.js';
import { korc } from './korc.js';

export const catalogFamily: Family = {
  name: 'catalog',
  serves: [catalogEntryKind],
  reads: [CONTROL_PLANE],
  owns: Object.values(korc),
  // To clear a transport error that K-ORC has latched.
  permissions: Object.values(korc).map((kind) => ({
    kind,
    subresource: 'status',
    verbs: ['patch'],
  })),
};
