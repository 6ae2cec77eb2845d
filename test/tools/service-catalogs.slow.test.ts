import { expect, test } from '@jest/globals';
import { catalogs } from '../../crds/services/catalogs.generated.js';
import { readServiceCatalogs } from '../../tools/generate/service-catalogs.js';

const INSTALL_TIMEOUT = 900_000;

test(
  "the catalogs are what the services' packages report; if not, run `npm run generate:catalogs`",
  async () => expect(catalogs).toEqual(await readServiceCatalogs()),
  INSTALL_TIMEOUT,
);
