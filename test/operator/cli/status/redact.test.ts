import { expect, test } from '@jest/globals';
import { conceal, maskText, valuesOf } from '../../../../operator/cli/glance/status/redact.js';

const secretOf = (data: Record<string, string>) => ({
  data: Object.fromEntries(Object.entries(data).map(([key, text]) => [key, btoa(text)])),
});

test.each([
  ['the password of a URL', { url: 'mysql://glance:p%40ss%24w0rd@db/glance' }, 'p@ss$w0rd'],
  ["a second broker's password", { url: 'rabbit://a:first@one,b:second@two/' }, 'second'],
  ['the key in a keyring', { keyring: '[client.a]\n\tkey = AQBplanted==\n' }, 'AQBplanted=='],
  [
    'a line of a private key',
    { 'tls.key': '-----A-----\nMIIEplanted\n-----B-----' },
    'MIIEplanted',
  ],
  ['a value in base64', { password: 'planted' }, btoa('planted')],
  ['a value in a URL', { password: 'pl/an ted' }, 'pl%2Fan%20ted'],
])('a log that quotes only %s is masked', (_, data, quoted) => {
  expect(maskText(`saw ${quoted} here`, valuesOf(secretOf(data)))).toBe('saw *** here');
});

test('what a Secret holds besides credentials stays readable', () => {
  const file = '[s3]\ns3_store_bucket = our-images\n';
  const secrets = valuesOf(secretOf({ username: 'glance', bucket: 'images', 'a.conf': file }));
  const line = 'glance wrote images to our-images in [s3]';
  expect(maskText(line, secrets)).toBe(line);
});

test.each([
  'token gAAAAABplanted0123456789abcdef',
  'X-Auth-Token: planted',
  "{'Authorization': 'Bearer planted'}",
  '{"password": "is planted"}',
  'GET /image?X-Amz-Signature=planted&a=b',
  'https://user:planted@mirror.example.test/a',
])('a credential that no Secret holds is masked by its shape: %s', (line) => {
  expect(maskText(line, [])).not.toContain('planted');
});

test('an option is shown only if Glance knows it and it is not secret', () => {
  const extraConfig = { DEFAULT: { image_size_cap: '5', metadata_encryption_key: 'a', mine: 'b' } };
  const data = { 'glance-api.conf': '[DEFAULT]\nimage_size_cap = 5\nmine = b\n', other: 'c' };
  expect(conceal({ extraConfig, data })).toEqual({
    extraConfig: { DEFAULT: { image_size_cap: '5', metadata_encryption_key: '***', mine: '***' } },
    data: { 'glance-api.conf': '[DEFAULT]\nimage_size_cap = 5\nmine = ***\n', other: '***' },
  });
});
