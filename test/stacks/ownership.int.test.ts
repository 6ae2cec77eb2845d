import { expect, test } from '@jest/globals';
import { OUTLIVES_OWNER } from '../../constructs/child.js';
import { kinds } from '../../crds/kinds.js';
import { child, configMap, useStack } from './harness.js';

const rig = useStack();

test('a kept child is left as it is, a released one becomes nobody’s, and the rest go', async () => {
  const [kept, released, dropped] = ['kept', 'released', 'dropped'].map((name) => configMap(name));
  const lasting = child(kinds.ConfigMap, 'lasting', { metadata: { annotations: OUTLIVES_OWNER } });
  await rig.settle([kept, released, dropped, lasting]);
  const edited = await rig.kube.patch(kinds.ConfigMap, 'kept', { data: { value: 'by hand' } });

  await rig.settle([], { keep: [kept], release: [released] });
  expect(await rig.live(kept)).toEqual(edited);
  expect(await rig.live(dropped)).toBeUndefined();
  const { labels, ownerReferences } = (await rig.live(released)).metadata;
  expect([labels, ownerReferences]).toEqual([undefined, undefined]);

  await rig.engine.destroy(rig.owner, rig.habitat, await rig.habitat.children(rig.owner));
  const left = await Promise.all([kept, released, lasting].map(rig.live));
  expect(left.map(Boolean)).toEqual([false, true, true]);
  expect(left[2].metadata.ownerReferences).toBeUndefined();
});

test("a stranger's object is adopted only on request, and never from a living controller", async () => {
  const { apiVersion, kind, metadata } = await rig.kube.create(configMap('other').manifest);
  const ownerReferences = [
    { apiVersion, kind, name: 'other', uid: metadata.uid, controller: true },
  ];
  const free = await rig.kube.create(configMap('free', 'theirs').manifest);
  const taken = await rig.kube.create(
    child(kinds.ConfigMap, 'taken', { metadata: { ownerReferences } }).manifest,
  );
  const wanted = [configMap('free'), configMap('taken')];
  await rig.settle(wanted);
  expect(rig.runs).toEqual([]);

  rig.owner = { ...rig.owner, adopts: true };
  await rig.settle(wanted);
  expect(await rig.live(wanted[0])).toMatchObject({
    data: { value: 'one' },
    metadata: { uid: free.metadata.uid, ownerReferences: [{ uid: rig.owner.uid }] },
  });
  expect(await rig.live(wanted[1])).toEqual(taken);
  expect(await rig.live(configMap('other'))).toBeDefined();
});
