import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { freePort } from '../../../tools/cluster/process.js';
import { SITE_TOOLS } from '../../../tools/images/site.js';
import { useTools } from '../../../tools/setup/tool.js';
import { onLoopback, startSite } from '../../constructs/site/serve.js';
import { zipOf } from '../../support/archives.js';
import { describeWithChromium, openBrowser } from '../../support/chromium.js';
import { CLIENT, loginServer } from '../../support/login-server.js';
import { base64, defaults, ID, siteOf } from '../../support/site.js';

const ADMIN = '/team/docs/.site/admin/';
const AWKWARD = `<img src=x onerror=alert(1)>'&amp; é.txt`;
const content = {
  'index.html': '<p>A page of the site',
  'keep.txt': 'kept',
  'error.html': '<script>document.title = "ran"</script>',
};
const login = loginServer({}, 'team');
let chromium, oidc;

const file = (name: string, data: string | Buffer) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(data),
});

/** This runs in a page of the site. It tries each way to read the admin page, and then to delete a file. */
async function useAdministratorsLogin(admin: string) {
  const tokenIn = (text: string) => /name="token" value="([^"]+)"/.exec(text)?.[1];
  const attempts = {
    fetch: async () => (await fetch(admin, { credentials: 'include' })).text(),
    redirect: async () => (await fetch('.site/admin/', { credentials: 'include' })).text(),
    async frame() {
      const frame = Object.assign(document.createElement('iframe'), { src: admin });
      await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
      return frame.contentDocument.body.innerHTML;
    },
    async popup() {
      const popup = open(admin);
      while (!popup.document.forms.length) await new Promise((next) => setTimeout(next, 20));
      return popup.document.body.innerHTML;
    },
  };
  const read = [];
  const body = new FormData();
  for (const [name, attempt] of Object.entries(attempts)) {
    const token = tokenIn(await attempt().catch(String));
    if (token) read.push(name);
    if (token) body.set('token', token);
  }
  body.set('delete', 'keep.txt');
  await fetch(admin, { method: 'POST', body, credentials: 'include', mode: 'no-cors' }).catch(
    String,
  );
  await fetch('.site/api/files/keep.txt', { method: 'DELETE', credentials: 'include' }).catch(
    String,
  );
  return read;
}

describeWithChromium('the admin page', () => {
  beforeAll(async () => {
    await useTools(...SITE_TOOLS);
    oidc = { issuer_url: `http://127.0.0.1:${await onLoopback(login)}`, client_id: CLIENT.id };
    chromium = await openBrowser();
  }, 600_000);
  afterAll(async () => {
    await chromium?.close();
    login.close();
  });

  describe.each([
    ['a shared host', {}, 'sites.test', 'sites.test'],
    [
      'its own host',
      { wildcard_domain: 'pages.test' },
      `${ID}.pages.test`,
      `${ID}-admin.pages.test`,
    ],
  ])('on %s', (_, routing, siteHost, adminHost) => {
    let site: Awaited<ReturnType<typeof startSite>>, page;
    const at = (host: string, path: string) => `http://${host}:${new URL(site.origin).port}${path}`;
    const click = (name: string, scope = page) =>
      Promise.all([
        page.waitForNavigation(),
        scope.getByRole('button', { name, exact: true }).click(),
      ]);
    const names = () => page.locator('td:first-child').allTextContents();

    beforeAll(async () => {
      const configuration = {
        applications: defaults('site-admin'),
        retention_date: '2035-12-31',
        share: { master_token: base64('token') },
        // Not even a site that lets its own origin send credentials opens the admin page to it.
        headers: { cors: { enabled: true, extra_domains: [] as string[] } },
        settings: { error_handling: { enabled: true, custom_errors: ['403=/error.html'] } },
      };
      const ports = { 'site-oauth2': await freePort() };
      configuration.headers.cors.extra_domains.push(`${siteHost}:${ports['site-oauth2']}`);
      const settings = {
        oidc,
        routing: { scheme: 'http', ...routing },
        site: { max_upload_mib: 1 },
      };
      site = await startSite(siteOf({}, configuration), {
        settings,
        content,
        ports,
        withApplications: true,
      });
      page = await chromium.newPage();
      await page.goto(at(siteHost, ADMIN));
    });
    afterAll(async () => {
      await page?.close();
      await site?.stop();
    });

    test('uploads, downloads, replaces and deletes, and shows names as text', async () => {
      expect(page.url()).toBe(at(adminHost, ADMIN));
      expect(await page.locator('#usage').textContent()).toMatch(/^64 B used by 3 files/);
      expect(await page.locator('.retention').textContent()).toContain('2035-12-31');
      await page.getByLabel('New folder').fill(AWKWARD);
      await click('Create');
      await page.getByRole('link', { name: AWKWARD }).click();
      await page
        .getByLabel('Files to add')
        .setInputFiles([file(AWKWARD, 'awkward'), file('b.txt', 'b')]);
      await click('Upload');
      expect([await names(), await page.locator('img[src=x]').count()]).toEqual([
        [AWKWARD, 'b.txt'],
        0,
      ]);

      const [download] = await Promise.all([
        page.waitForEvent('download'),
        page.locator('td a').first().click(),
      ]);
      expect(readFileSync(await download.path(), 'utf8')).toBe('awkward');

      await page
        .getByLabel('to replace everything')
        .setInputFiles(file('site.zip', zipOf({ 'c.txt': 'c' })));
      await click('Replace');
      expect([await names(), readdirSync(join(site.root, AWKWARD))]).toEqual([
        ['c.txt'],
        ['c.txt'],
      ]);

      await page.getByRole('link', { name: 'Top folder' }).click();
      const row = page.getByRole('row').filter({ hasText: AWKWARD });
      await row.locator('summary').click();
      await click('Delete for good', row);
      expect(await names()).toEqual(['error.html', 'index.html', 'keep.txt']);
    });

    test('refuses an oversized file, and keeps the old one', async () => {
      await page
        .getByLabel('Files to add')
        .setInputFiles(file('keep.txt', Buffer.alloc(2 * 2 ** 20)));
      await click('Upload');
      expect(await page.getByRole('alert').textContent()).toContain(
        'larger than the limit of 1 MiB',
      );
      expect(readFileSync(join(site.root, 'keep.txt'), 'utf8')).toBe('kept');
    });

    test("gives nothing to a script of the site, in an administrator's browser", async () => {
      await page.goto(at(siteHost, '/team/docs/'));
      expect(await page.evaluate(useAdministratorsLogin, at(adminHost, ADMIN))).toEqual([]);
      const form = `<form method="post" action="${at(adminHost, ADMIN)}" enctype="multipart/form-data">
        <input name="token" value="guess"><button name="delete" value="keep.txt">Win</button></form>`;
      await page.evaluate((html: string) => (document.body.innerHTML = html), form);
      await click('Win');
      expect(existsSync(join(site.root, 'keep.txt'))).toBe(true);
    });

    test('takes no form without its token, even from its own origin', async () => {
      await page.goto(at(adminHost, ADMIN));
      await page
        .locator('[name=token]')
        .evaluateAll((all) => all.forEach((input) => (input.value = 'guess')));
      await page.getByLabel('New folder').fill('new');
      await click('Create');
      expect(await page.getByRole('alert').textContent()).toContain('out of date or foreign');
      expect(existsSync(join(site.root, 'new'))).toBe(false);
    });

    if (adminHost !== siteHost) {
      test("shares its host with no content, and with no script of the site's error page", async () => {
        await page.goto(at(adminHost, '/team/docs/index.html'));
        expect(page.url()).toBe(at(siteHost, '/team/docs/index.html'));
        await page.setExtraHTTPHeaders({ origin: 'https://other.test' });
        const response = await page.goto(at(adminHost, ADMIN));
        expect([await response.text(), await page.title()]).toEqual([content['error.html'], '']);
      });
    }

    test("would be open to that script, if it ran on the page's own origin", async () => {
      const unguarded = await chromium.newPage({ bypassCSP: true });
      await unguarded.goto(at(adminHost, ADMIN));
      const read = await unguarded.evaluate(useAdministratorsLogin, at(adminHost, ADMIN));
      await unguarded.close();
      expect(read).toEqual(expect.arrayContaining(['fetch', 'popup']));
      expect(existsSync(join(site.root, 'keep.txt'))).toBe(false);
    });
  });
});
