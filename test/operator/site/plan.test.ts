import { describe, expect, test } from '@jest/globals';
import { siteKind, siteSettings } from '../../../crds/site/index.js';
import { plan } from '../../../operator/site/plan.js';
import { GROW } from '../../../operator/site/quota.js';
import { rivalOf } from '../../../operator/site/rivals.js';
import { base64, ID, OIDC, renderSite, SESSION, siteOf } from '../../support/site.js';

const NOW = new Date('2030-06-15T18:00:00Z');
const TOKEN = 'the-master-token';

function planFor(site, { settings = {}, live = [], ...observed } = {}) {
  const { resource } = siteKind.admit(site, { operation: 'reconcile' });
  const result = plan(
    resource,
    {
      settings: siteSettings.parse({ session: SESSION, ...settings }),
      children: { all: live, current: () => live[0] },
      ...{ sources: {}, routeIsServed: true, pods: [], results: new Map(), ...observed },
    },
    NOW,
  );
  const verdict = (type: string) => {
    const { status, reason, message } = result.conditions.find((each) => each.type === type);
    return `${status} ${reason}: ${message}`;
  };
  return { ...result, verdict, actionIds: result.actions.map(({ id }) => id) };
}

/** The objects of a site that was served before. */
function served(site = siteOf(), claim = {}) {
  const { objects, find } = renderSite(site);
  find('StatefulSet').status = { updateRevision: 'new' };
  find('PersistentVolumeClaim').status = { phase: 'Bound', ...claim };
  return objects;
}

function podOf(revision: string, ready: boolean, status = {}) {
  const at = (type: string, holds: boolean, second: number) => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime: `2030-06-15T10:00:0${second}Z`,
  });
  return {
    metadata: { name: `${ID}-0`, labels: { 'controller-revision-hash': revision } },
    spec: { containers: [] },
    status: {
      startTime: '2030-06-15T10:00:00Z',
      conditions: [
        at('Ready', ready, 2),
        at('ContainersReady', ready, 2),
        at('Initialized', true, 1),
      ],
      ...status,
    },
  };
}

const crashing = podOf('new', false, {
  containerStatuses: [
    { name: 'site-oauth2', ready: true, state: { running: {} } },
    { name: 'site-proxy', ready: false, state: { running: {} } },
    {
      name: 'site-api',
      ready: false,
      state: { terminated: { exitCode: 1, message: `bad ${TOKEN}` } },
    },
    { name: 'site-admin', ready: false, state: { waiting: { reason: 'ContainerCreating' } } },
  ],
});

describe('DM-06', () => {
  const site = siteOf({}, { share: { master_token: base64(TOKEN) } });

  test('status follows the pods', () => {
    const running = planFor(site, { live: served(), pods: [podOf('new', true)] });
    expect(running.verdict('PodsReady')).toMatch(/^True Running/);
    expect(running.status).toEqual({
      phase: 'Running',
      all_steps_started: true,
      condition: { type: 'Ready', status: 'True', last_transition_time: '2030-06-15T10:00:02Z' },
      start_time: '2030-06-15T10:00:00Z',
      containers: [],
    });

    const failing = planFor(site, { live: served(), pods: [crashing] });
    expect(failing.verdict('PodsReady')).toMatch(/PodsFailing.*crashed in site-api.*bad \*\*\*/);
    expect(failing.status).toMatchObject({
      phase: 'Pending',
      all_steps_started: false,
      condition: { type: 'ContainersReady', status: 'False' },
      containers: [
        { kind: 'running' },
        { kind: 'terminated', message: 'bad ***' },
        { kind: 'waiting' },
      ],
    });

    const old = planFor(site, { live: served(), pods: [podOf('old', true)] });
    expect(old.verdict('PodsReady')).toMatch(/^False Starting: 0 of 1/);
    const refused = planFor(site, { live: served(), podRefusal: 'no PriorityClass' });
    expect(refused.verdict('PodsReady')).toBe('False PodsFailing: no PriorityClass');
  });

  test('neither status nor pods steer the children', () => {
    const status = { phase: 'Disabled', all_steps_started: false };
    const { children } = planFor(site);
    expect(children).toHaveLength(8);
    expect(planFor({ ...site, status }, { pods: [crashing] }).children).toEqual(children);
  });
});

test.each([
  [siteOf({}, { enabled: false }), /^True Disabled: .*enabled is false/],
  [siteOf({ configuration: undefined }), /^True Disabled: spec.configuration is absent/],
  [siteOf({ type: 'private' }), /^False LoginNotConfigured: .*oidc/],
])('a site without pods says why (%#)', (site, verdict) => {
  const result = planFor(site, { live: served() });
  expect(result.verdict('PodsReady')).toMatch(verdict);
  expect([result.status.phase, result.children.length]).toEqual(['Disabled', 8]);
});

describe('a refused spec', () => {
  const rival = { over: 'path', value: '/team/news/', site: 'web/news' };
  const admin = { applications: [{ name: 'site-admin', image: 'example.org/apps/admin' }] };
  const withSecret = (value: string) => ({
    settings: { oidc: OIDC },
    sources: { secrets: { 'site-oidc': { 'client-secret': value } } },
  });

  test.each([
    [siteOf({}, { quota: 501 }), {}, /InvalidSite: spec.configuration.quota: 501/],
    [siteOf({ id: 'zbcdefgh12345xyz' }), {}, new RegExp(`IdChanged: .*${ID}`)],
    [siteOf({ name: 'news' }), { rival }, /DuplicatePath: Site web\/news already has/],
    [siteOf(), { routeIsServed: false }, /RouteKindMissing/],
    [
      siteOf({}, admin),
      { settings: { oidc: OIDC } },
      /ClientSecretUnusable.*"site-oidc" not found/,
    ],
    [siteOf({}, admin), withSecret('secret\n'), /ClientSecretUnusable.*line break/],
  ])('leaves the site as it was (%#)', (site, observed, verdict) => {
    const result = planFor(site, { live: served(), pods: [podOf('new', true)], ...observed });
    expect(result.verdict('Accepted')).toMatch(verdict);
    expect([result.children, result.actions, result.keep.length]).toEqual([[], [], 8]);
    expect(result.status).toMatchObject({ phase: 'Running', reason: result.events[0].reason });
  });

  test.each([
    ['disabled', siteOf({}, { quota: 501, enabled: false })],
    ['made private', siteOf({ type: 'private' }, { quota: 501 })],
  ])('still stops a site that is %s', (_, site) => {
    expect(planFor(site, { live: served() }).actionIds).toEqual(['stop the site']);
  });

  test("gives up a path that is another's, and keeps its content", () => {
    const { keep } = planFor(siteOf(), {
      live: served(),
      rival: { ...rival, value: '/team/docs/' },
    });
    expect(keep.join()).not.toMatch(/Ingress|StatefulSet/);
    expect(keep).toContain(`PersistentVolumeClaim ${ID}`);
  });
});

describe('a claim of 2Gi', () => {
  const settings = { kubernetes: { storage_expansion_supported: true } };
  const claim = (status = {}) => ({ live: served(siteOf({}, { quota: 2 }), status), settings });
  const refusal = new Map([[GROW, { error: 'the class cannot' }]]);
  test.each([
    [2, claim(), 'True Applied', []],
    [1, claim(), 'False ClaimNeverShrinks', []],
    [3, { ...claim(), settings: {} }, 'False ExpansionUnsupported', []],
    [3, claim({ phase: 'Pending' }), 'False WaitingForClaim', []],
    [3, claim(), 'False Growing', [GROW]],
    [2, claim({ capacity: { storage: '1Gi' } }), 'False Growing', []],
    [3, { ...claim(), results: refusal }, 'False ExpansionRefused: .*the class cannot', [GROW]],
  ])('under a quota of %i (%#)', (quota, observed, verdict, actions) => {
    const result = planFor(siteOf({}, { quota }), observed);
    expect(result.verdict('QuotaApplied')).toMatch(new RegExp(`^${verdict}`));
    expect(result.actionIds).toEqual(actions);
  });
});

test.each([
  ['', 'True Unset', [], undefined],
  ['2030-06-15', 'True Current', [], 6 * 3_600_000],
  ['2030-06-14', 'False Expired', ['RetentionExpired'], undefined],
])('the retention date "%s" is only reported', (retention_date, verdict, events, recheck) => {
  const site = siteOf({}, { retention_date });
  const result = planFor(site);
  expect(result.verdict('WithinRetention')).toMatch(verdict);
  expect(result.events.map(({ reason }) => reason)).toEqual(events);
  expect([result.children.length, result.recheckAfterMs]).toEqual([8, recheck]);
  expect(planFor({ ...site, status: { conditions: result.conditions } }).events).toEqual([]);
});

describe('of Sites that want one id or path', () => {
  /** The letter is its name and its age: `a` is the oldest. */
  const site = (letter: string, spec = {}) => ({
    ...siteOf({ id: letter.repeat(16), ...spec }),
    metadata: { name: letter, namespace: 'web', uid: letter, creationTimestamp: letter },
  });
  const running = (letter: string, path = '/team/docs/') => ({
    kind: 'StatefulSet',
    metadata: {
      name: letter.repeat(16),
      annotations: { 'glance-operator/site-path': path },
      ownerReferences: [{ kind: 'Site', uid: letter, controller: true }],
    },
  });
  const idOfA = { id: 'a'.repeat(16) };

  test.each([
    ['the oldest wins a path', [site('a'), site('b', { name: '%64ocs' })], ['', 'path a']],
    ['the oldest wins an id', [site('a'), site('b', { ...idOfA, name: 'b' })], ['', 'id a']],
    ['different ones both win', [site('a'), site('b', { name: 'Docs' })], ['', '']],
    ['one that runs keeps it', [site('a'), site('b'), running('b')], ['path b', '']],
    [
      'it does so until it moves',
      [site('a'), site('b', { name: 'b' }), running('b')],
      ['path b', ''],
    ],
    [
      'of two that run, the oldest',
      [site('a'), site('b'), running('a'), running('b')],
      ['', 'path a'],
    ],
    ['an invalid one blocks nobody', [site('a', { id: undefined }), site('b')], ['', '']],
    [
      'a loser blocks nobody',
      [site('a', { name: 'a' }), site('b', idOfA), site('c')],
      ['', 'id a', ''],
    ],
  ])('%s', (_, objects, expected) => {
    const list = ({ kind }, matches) =>
      objects.filter((each) => each.kind === kind && matches(each));
    const rivals = list(siteKind, () => true).map((each) =>
      rivalOf(each, { list }, siteSettings.parse({})),
    );
    expect(rivals.map((rival) => (rival ? `${rival.over} ${rival.site.at(-1)}` : ''))).toEqual(
      expected,
    );
  });
});
