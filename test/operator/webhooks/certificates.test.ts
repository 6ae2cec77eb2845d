import { X509Certificate } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { bundleOf, renewed, TURN_MS } from '../../../operator/webhooks/certificates.js';

const hosts = ['hook.system.svc', '127.0.0.1'];
const start = Date.parse('2030-01-01T00:00:00Z');

test('a keyring stays as it is for a whole turn', async () => {
  const keyring = await renewed(undefined, hosts, start);
  expect(new X509Certificate(keyring.current.cert).subjectAltName).toBe(
    'DNS:hook.system.svc, IP Address:127.0.0.1',
  );
  expect(await renewed(keyring, hosts, start + TURN_MS - 1)).toBe(keyring);
});

test('across every renewal, either certificate is trusted by either bundle', async () => {
  let before = await renewed(undefined, hosts, start);
  for (let turn = 1; turn <= 6; turn++) {
    const now = start + turn * TURN_MS;
    const after = await renewed(before, hosts, now);
    expect(after.current).not.toEqual(before.current);
    expect(bundleOf(before)).toContain(after.current.cert);
    expect(bundleOf(after)).toContain(before.current.cert);
    expect(Date.parse(new X509Certificate(after.current.cert).validTo)).toBeGreaterThan(
      now + TURN_MS,
    );
    before = after;
  }
});

test.each([
  ['has expired', (keyring) => [keyring, hosts, start + 5 * TURN_MS]],
  ['lacks a host', (keyring) => [keyring, [...hosts, 'other.svc'], start]],
  ['is garbage', (keyring) => [{ ...keyring, current: { cert: 'x', key: '' } }, hosts, start]],
  [
    'has the wrong key',
    (keyring) => [
      { ...keyring, current: { ...keyring.current, key: keyring.next.key } },
      hosts,
      start,
    ],
  ],
])('a certificate that %s is replaced, once', async (_, spoil) => {
  const [spoilt, wanted, now] = spoil(await renewed(undefined, hosts, start));
  const mended = await renewed(spoilt, wanted, now);
  expect(mended.current.cert).not.toBe(spoilt.current.cert);
  expect(await renewed(mended, wanted, now)).toBe(mended);
});
