import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { inCheckout } from '../../tools/checkout.js';
import type { Page } from './pages.js';

/** Lists the links to a file or a heading that does not exist. Links to other sites are not followed. */
export function brokenLinks(
  from: readonly Pick<Page, 'path' | 'links'>[],
  manual: readonly Page[],
): string[] {
  return from.flatMap(({ path, links }) =>
    links.flatMap(({ url, line }) => {
      if (/^[a-z]+:/.test(url)) return [];
      const [file, anchor] = url.split('#');
      const target = file ? posix.join(posix.dirname(path), file) : path;
      const page = manual.find((each) => each.path === target);
      if (!page && !existsSync(inCheckout(target))) return `${path}:${line}: no file ${target}`;
      const found = !page || !anchor || page.anchors.has(anchor);
      return found ? [] : `${path}:${line}: ${target} has no heading #${anchor}`;
    }),
  );
}
