import { isKind } from '../../crds/kinds.js';
import { pathOf, siteKind, type SiteResource, siteSettingsIn } from '../../crds/site/index.js';
import { InputError } from '../config/index.js';
import type { Renderer, Surroundings } from '../renderer.js';
import { judgeSite } from './define.js';
import { lacksLogin, loginOf } from './layout.js';
import { PLACEHOLDER_KEY, Site } from './site.js';

export const siteRenderer: Renderer<SiteResource> = {
  kind: siteKind,

  problems(resource, surroundings) {
    const { violations } = judgeSite(resource, siteSettingsIn(surroundings.settings));
    const causes = violations.map(({ field, message }) => `${field}: ${message}`);
    const input = { kind: siteKind.kind, name: resource.metadata.name };
    return [...causes, ...clashes(resource, surroundings)].map(
      (cause) => new InputError('Invalid', input, `cannot be served: ${cause}`),
    );
  },

  warnings(resource, surroundings) {
    const settings = siteSettingsIn(surroundings.settings);
    const { site } = judgeSite(resource, settings);
    if (!site) return [];
    if (lacksLogin({ site, settings })) {
      return ['is private, and --site-settings has no oidc, so it has zero replicas'];
    }
    return loginOf({ site, settings }) && !settings.session.secret_key
      ? ['its cookie secret is a placeholder, as --site-settings has no session.secret_key']
      : [];
  },

  render(scope, resource, surroundings) {
    const settings = siteSettingsIn(surroundings.settings);
    const session = { secret_key: settings.session.secret_key ?? PLACEHOLDER_KEY };
    new Site(scope, 'Site', { resource, settings: { ...settings, session } });
  },
};

/** In files, the first Site is the one that comes first. */
function clashes(site: SiteResource, { resources }: Surroundings): string[] {
  const earlier = resources
    .slice(0, resources.indexOf(site))
    .filter((other): other is SiteResource => isKind(other, siteKind));
  const keys = {
    id: ({ spec }: SiteResource) => spec?.id,
    path: ({ spec = {} }: { spec?: object }) => pathOf(spec)?.decoded,
  };
  return Object.entries(keys).flatMap(([name, keyOf]) => {
    const key = keyOf(site);
    const first = key && earlier.find((other) => keyOf(other) === key);
    return first ? [`Site "${first.metadata.name}" already has the ${name} ${key}`] : [];
  });
}
