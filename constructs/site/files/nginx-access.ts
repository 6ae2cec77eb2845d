import type { People, SiteModel } from '../../../crds/site/index.js';
import { IDENTITY_HEADERS } from '../layout.js';
import { pattern } from './escape.js';
import { type Lines, whenMatches } from './nginx-syntax.js';

/*
 * OAuth2 Proxy says who a visitor is, and nginx whether they may enter. OAuth2 Proxy could not:
 * it wants a listed user to be in a listed group as well.
 */

type Role = 'administrator' | 'visitor';

export function accessVariables(site: SiteModel): Lines {
  const { owner, administrators, visitors } = site;
  const staff = { ...administrators, users: [owner, ...administrators.users] };
  return [
    membership('administrator', staff),
    site.type === 'private' &&
      membership('visitor', {
        users: [...staff.users, ...visitors.users],
        groups: [...staff.groups, ...visitors.groups],
      }),
  ];
}

export function requireRole(role: Role): string {
  return `if ($is_${role} = 0) { return 403; }`;
}

/** Each map falls back on the one before it. An address never matches a self-chosen user name. */
function membership(role: Role, { users, groups }: People): Lines {
  const match = (header: string, name: string, otherwise: string, patterns: string[]) => {
    const source = `$http_${header.toLowerCase().replaceAll('-', '_')}`;
    return whenMatches({ source, name, value: '1', otherwise }, patterns);
  };
  const { preferred_username: userHeader, email, groups: groupsHeader } = IDENTITY_HEADERS;
  const names = users.filter((user) => !user.includes('@')).map((user) => `^${pattern(user)}$`);
  const emails = users.filter((user) => user.includes('@')).map((user) => `*^${pattern(user)}$`);
  const inGroup = groups.map((group) => `(?:^|,)${pattern(group)}(?:,|$)`);
  return [
    match(userHeader, `${role}_by_name`, '0', names),
    match(email, `${role}_by_email`, `$${role}_by_name`, emails),
    match(groupsHeader, `is_${role}`, `$${role}_by_email`, inGroup),
  ];
}
