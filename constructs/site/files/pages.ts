import { ZERO_DATE } from '../../../crds/site/index.js';
import type { Hosting } from '../layout.js';
import { html } from './escape.js';

/** nginx puts this before its listing, whose own `<html>` and `<head>` browsers then pass over. */
export function listingHeader(hosting: Hosting): string {
  const { description } = hosting.site;
  return page(hosting, description && `<p>${html(description)}</p>`);
}

export function listingFooter(hosting: Hosting): string {
  return `<footer>${retentionBanner(hosting)}<p>${html(hosting.settings.branding.name)}</p></footer>\n`;
}

export function retentionBanner({ site: { retentionDate } }: Hosting): string {
  if (retentionDate === ZERO_DATE) return '';
  return `<p class="retention">The retention date of this site is ${retentionDate}.</p>\n`;
}

/** A Go template, which OAuth2 Proxy shows when a login fails or the site does not answer. */
export function oauth2ErrorPage(hosting: Hosting): string {
  const body = page(
    hosting,
    '<h2>{{.StatusCode}} {{.Title}}</h2>',
    '<p>{{.Message}}</p>',
    `<p><a href="${html(hosting.site.path.encoded)}">Try again</a></p>`,
  );
  return `{{define "error.html"}}${body}{{end}}\n`;
}

/** The platform's initial on a tile. */
export function logo({ settings }: Hosting): string {
  const [initial = ''] = settings.branding.name;
  return [
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">',
    '<rect width="32" height="32" rx="6" fill="#1d4e89"/>',
    `<text x="16" y="23" font-family="sans-serif" font-size="20" text-anchor="middle" fill="#fff">${html(initial)}</text>`,
    '</svg>\n',
  ].join('\n');
}

function page({ site }: Hosting, ...body: string[]): string {
  const title = html(decodeURIComponent(site.name));
  const lines = [
    '<!doctype html>',
    '<meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width">',
    `<title>${title}</title>`,
    '<style>body { font-family: sans-serif; margin: 2rem } footer { color: #555 }</style>',
    `<h1>${title}</h1>`,
    ...body.filter(Boolean),
  ];
  return `${lines.join('\n')}\n`;
}
