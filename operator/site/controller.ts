import { siteFamily, siteKind, type SiteResource, siteSettingsIn } from '../../crds/site/index.js';
import type { Controller, ControllerContext, World } from '../controller.js';
import { readOrMakeKey } from '../state-store.js';
import { conditions } from './objects.js';
import { type Observation, observe } from './observe.js';
import { plan } from './plan.js';

const FINALIZER = 'glance-operator/site';
const SESSION_KEY_SECRET = 'glance-operator-site-session-key';

export function siteController(context: ControllerContext): Controller<SiteResource, Observation> {
  const settings = siteSettingsIn(context.settings);
  let generated: Promise<string> | undefined;

  async function sessionKey(world: World): Promise<string> {
    if (settings.session.secret_key) return settings.session.secret_key;
    const { client } = await world.cluster(undefined);
    const address = { name: SESSION_KEY_SECRET, namespace: context.stateNamespace };
    generated ??= readOrMakeKey(client, address).catch((error: unknown) => {
      generated = undefined;
      throw error;
    });
    return generated;
  }

  return {
    kind: siteKind,
    component: 'site-controller',
    readiness: [conditions.accepted, conditions.pods],
    parent: {
      owns: siteFamily.owns,
      fieldManager: 'glance-operator',
      finalizers: () => [FINALIZER],
      clusterOf: () => undefined,
      planDeletion: () => ({}),
    },
    observe: async (resource, world) =>
      observe(resource, world, { ...settings, session: { secret_key: await sessionKey(world) } }),
    plan,
  };
}
