import { App, Chart } from 'cdk8s';
import { lacksLogin, Site } from '../../constructs/site/index.js';
import { kinds } from '../../crds/kinds.js';
import {
  ID_LABEL,
  PATH_ANNOTATION,
  type SiteModel,
  type SiteResource,
} from '../../crds/site/index.js';
import type { Plan } from '../controller.js';
import { Draft } from '../draft.js';
import type { DataObject } from '../workloads/objects.js';
import { isOfKind } from '../workloads/state.js';
import { accept, type Refusal } from './acceptance.js';
import { conditions, type StatefulSet } from './objects.js';
import type { Observation } from './observe.js';
import { summarize } from './pods.js';
import { reportPods, reportStopped } from './progress.js';
import { applyQuota } from './quota.js';
import { reportRetention } from './retention.js';

type SiteDraft = Draft<SiteResource>;

export function plan(resource: SiteResource, observed: Observation, now: Date): Plan {
  const draft = new Draft(resource, observed.children);
  const verdict = accept(resource, observed);
  const refused = 'reason' in verdict;
  if (refused) holdBack(draft, verdict, observed);
  else serve(draft, verdict, observed);
  reportRetention(draft, now);
  // Whatever becomes of the spec, no claim is swept.
  draft.keep(...draft.children.all.filter((child) => isOfKind(child, kinds.PersistentVolumeClaim)));
  return draft.finish({ gated: refused });
}

function serve(draft: SiteDraft, site: SiteModel, observed: Observation): void {
  const { resource } = draft;
  const { settings } = observed;
  const isApplied = draft.write(
    new Site(new Chart(new App(), 'Chart'), 'Site', { resource, settings }),
  );
  draft.pass(conditions.accepted, 'Accepted', `the site's path is ${site.path.encoded}`);
  applyQuota(draft, site, observed);

  if (!site.enabled) {
    const message = resource.spec?.configuration
      ? 'spec.configuration.enabled is false'
      : 'spec.configuration is absent, which disables a site';
    reportStopped(draft, 'Disabled', message);
    if (isApplied) draft.pass(conditions.pods, 'Disabled', message);
    else draft.fail(conditions.pods, 'Stopping', message);
  } else if (lacksLogin({ site, settings })) {
    const message =
      'a private site has zero replicas until the operator has oidc in its --site-settings';
    reportStopped(draft, 'LoginNotConfigured', message);
    draft.warn(conditions.pods, 'LoginNotConfigured', message);
  } else {
    reportPods(draft, { site, isApplied }, observed);
  }
}

/** A refused spec changes nothing, so what was served before goes on, unless it must not. */
function holdBack(draft: SiteDraft, { reason, message }: Refusal, observed: Observation): void {
  draft.warn(conditions.accepted, reason, message);
  const set = draft.children.all.find((child): child is StatefulSet =>
    isOfKind(child, kinds.StatefulSet),
  );
  // Two Sites that started in the same instant can both have a route.
  const { rival } = observed;
  if (rival && rival.value === set?.metadata.annotations?.[PATH_ANNOTATION]) {
    const routes = [kinds.Ingress, kinds.HTTPRoute];
    draft.drop(set, ...routes.map((kind) => draft.live(kind, set.metadata.name)));
  } else if (set?.spec.replicas && asksToClose(draft, set)) {
    draft.actions.push({
      id: 'stop the site',
      run: async (client) => {
        await client.amend(kinds.StatefulSet, set, { spec: { replicas: 0 } });
      },
    });
  }

  const summary = summarize(observed.pods, set?.spec.replicas ?? 0, []);
  // A container's last words could hold the token, which a refused spec may no longer tell.
  const containers = summary.containers?.map(({ message, ...container }) => container);
  Object.assign(draft.status, summary, { containers, reason, message });
  if (summary.all_steps_started) {
    draft.pass(conditions.pods, 'Running', 'the last accepted spec is being served');
  } else {
    draft.fail(conditions.pods, 'NotAccepted', 'the site is not running');
  }
}

/** Whoever disables a site, or makes it private, must not find it still open to the world. */
function asksToClose(draft: SiteDraft, set: StatefulSet): boolean {
  const { type = 'private', configuration } = draft.resource.spec ?? {};
  const served = draft.live<DataObject>(kinds.ConfigMap, set.metadata.labels?.[ID_LABEL]);
  return !configuration?.enabled || (type === 'private' && served?.data?.SITE_TYPE === 'public');
}
