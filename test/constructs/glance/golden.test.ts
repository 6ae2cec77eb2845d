import { expect, test } from '@jest/globals';
import { Testing } from 'cdk8s';
import { sourcesOf } from '../../../constructs/config/index.js';
import { defineBackend, defineGlance, Glance } from '../../../constructs/glance/index.js';
import { GOLDEN_NAMES, goldenCase, recordOf } from '../../golden/cases.js';

test.each(GOLDEN_NAMES)('%s comes out as the Go operator wrote it', (name) => {
  const { glance, backends, secrets, expected } = goldenCase(name);
  const chart = Testing.chart();
  const { endpoint } = new Glance(chart, 'glance', {
    resource: defineGlance(glance),
    backends: backends.map(defineBackend),
    sources: sourcesOf(secrets),
  });
  expect({ ...recordOf(name, chart.toJson()), endpoint }).toEqual(expected);
});
