export { defineSite, defineSiteSettings, judgeSite, KubeSite, type SiteInput } from './define.js';
export { type Hosting, lacksLogin, loginOf, replicasOf } from './layout.js';
export { Site, type SiteProps } from './site.js';
