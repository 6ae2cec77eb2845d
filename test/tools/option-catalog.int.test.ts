import { expect, test } from '@jest/globals';
import { catalogs } from '../../crds/glance/catalogs.generated.js';
import { glanceReleases, readGlanceCatalog } from '../../tools/generate/option-catalog.js';

const INSTALL_TIMEOUT = 600_000;

test.each(glanceReleases())(
  'the catalog of %s is what its packages report; if not, run `npm run generate:catalogs`',
  async (release) => expect(catalogs[release]).toEqual(await readGlanceCatalog(release)),
  INSTALL_TIMEOUT,
);
