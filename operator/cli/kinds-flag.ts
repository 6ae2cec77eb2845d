import { families as known } from '../../crds/families.js';
import type { Family } from '../../crds/family.js';

export function familiesNamed(names: readonly string[]): Family[] {
  return [...new Set(names)].map((name) => {
    const family = known.find((each) => each.name === name);
    if (family) return family;
    throw new Error(
      `--kinds names "${name}"; choose from ${known.map((each) => each.name).join(', ')}`,
    );
  });
}
