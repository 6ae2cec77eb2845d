import { expect, test } from '@jest/globals';
import { keyProblems } from '../../../constructs/glance/index.js';
import { inputs } from './render.js';

function problems(release, key, value) {
  const { backends, sources } = inputs({}, { secrets: { 'images-in-s3': { [key]: value } } });
  return keyProblems(backends, sources, release);
}

test.each([
  ['2025.2', '/@:?#[]'],
  ['2026.1', '@:?#[]'],
  ['2026.2', ''],
])('of all punctuation, Glance %s fails on "%s"', (release, unusable) => {
  const punctuation = [...'/@:?#[]!"$%&\'()*+,-.;<=>\\^_`{|}~'];
  for (const key of ['access-key-id', 'secret-access-key']) {
    const found = punctuation.filter((each) => problems(release, key, `a${each}b`).length > 0);
    expect(found.join('')).toBe(unusable);
  }
});

test('the warning names the Secret and its key, and tells nothing of the value', () => {
  const warnings = problems('2025.2', 'secret-access-key', 'hidden/value');
  expect(warnings).toEqual([expect.stringContaining('secret-access-key in Secret "images-in-s3"')]);
  expect(problems('2025.2', 'secret-access-key', 'another@one')).toEqual(warnings);
});
