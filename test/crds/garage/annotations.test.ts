import { expect, test } from '@jest/globals';
import * as crds from '../../../crds/garage/index.js';
import { clusterRef, manifest, STORAGE } from './resources.js';

const HASH = 'ab'.repeat(32);
const PEERS = [`${HASH}@[fd00::1]:3901`, `${HASH}@a.b:1`];
const SPECS = {
  GarageCluster: [crds.garageClusterKind, { storage: STORAGE }],
  GarageNode: [crds.garageNodeKind, { clusterRef, zone: 'a', capacity: '1Gi', storage: STORAGE }],
  GarageBucket: [crds.garageBucketKind, { clusterRef }],
  GarageKey: [crds.garageKeyKind, { clusterRef }],
};

function annotated(kindName: string, name: string, value: string) {
  const [kind, spec] = SPECS[kindName];
  const object = manifest(kind, spec);
  object.metadata.annotations = { [`${crds.GROUP}/${name}`]: value };
  return { kind, object };
}

test.each([
  ['triggerSnapshot', 'true', true],
  ['triggerSnapshot', 'false', false],
  ['triggerRepair', ' BlockRc ', 'BlockRc'],
  ['retryBlockResync', 'true', true],
  ['purgeBlocks', `${HASH.toUpperCase()}, ${HASH}`, [HASH]],
  ['connectNodes', PEERS.join(','), PEERS],
  ['purgeClusterLayout', 'factor=3', { factor: 3, force: false }],
  ['purgeClusterLayout', 'force, factor=2', { factor: 2, force: true }],
])('%s reads %j', (field, text, value) => {
  const annotation = crds.clusterAnnotations[field];
  const { object } = annotated('GarageCluster', annotation.name, text);
  expect(annotation.valueIn(object)).toEqual(value);
  expect(crds.refusedAnnotationsOf(object)).toEqual([]);
});

test.each([
  ['GarageCluster', 'trigger-snapshot', 'yes', '"yes" is not understood'],
  ['GarageCluster', 'trigger-repair', 'Scrub', 'one of Tables, Blocks'],
  ['GarageCluster', 'purge-blocks', 'true', '64 hex digits'],
  ['GarageCluster', 'purge-blocks', `${HASH},abcd`, '64 hex digits'],
  ['GarageCluster', 'purge-blocks', '', '64 hex digits'],
  ['GarageCluster', 'connect-nodes', `${HASH}@host:99999`, '<host>:<port>'],
  ['GarageCluster', 'purge-cluster-layout', 'factor=2,factor=3', 'factor=N'],
  ['GarageCluster', 'trigger-snapshots', 'true', 'did you mean "trigger-snapshot"?'],
  ['GarageCluster', 'retry-migration', 'true', 'legacy layout'],
  ['GarageCluster', 'cycle', 'true', 'it belongs on a GarageNode'],
  ['GarageNode', 'acknowledge-lost-source', 'true', "the node's id"],
  ['GarageBucket', 'cleanup-mpu-older-than', '-1h', 'not negative'],
  ['GarageKey', 'constructor', 'true', 'a GarageKey has no such annotation'],
])('a %s with %s=%j stays valid, and the annotation is refused', (kindName, name, value, cause) => {
  const { kind, object } = annotated(kindName, name, value);
  for (const operation of ['create', 'update', 'reconcile']) {
    const { violations, warnings } = kind.admit(object, { operation, previous: object });
    expect(violations).toEqual([]);
    expect(warnings).toContainEqual(expect.stringMatching(`${name}.* is refused`));
    expect(warnings).toContainEqual(expect.stringContaining(cause));
  }
});

test.each([
  ['GarageCluster', 'static-credentials-revision'],
  ['GarageCluster', 'rpc-identity-sha256'],
  ['GarageNode', 'operator-suspended'],
  ['GarageBucket', 'bucket-lookup-timeouts'],
  ['GarageKey', 'key-replacement-nonce'],
])("on a %s, the upstream operator's record %s is passed over", (kindName, name) => {
  expect(crds.refusedAnnotationsOf(annotated(kindName, name, '1').object)).toEqual([]);
});
