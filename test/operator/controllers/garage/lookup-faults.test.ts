// A stand-in for the admin API fails here, because real Garage cannot be made to at will.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { AdminApi } from '../../../../operator/controllers/garage/admin/api.js';
import { callContext } from '../../../../operator/controllers/garage/admin/call-context.js';
import {
  reportLookupFaults,
  rethrowLookupError,
} from '../../../../operator/controllers/garage/bucket/lookup-faults.js';
import { asConditionError } from '../../../../operator/controllers/garage/connection.js';
import { PlanBuilder } from '../../../../operator/sdk/index.js';

const server = createServer(({ url }, response) => {
  const message = new URL(url, 'http://garage').searchParams.get('id');
  if (message) response.writeHead(500).end(JSON.stringify({ code: 'InternalError', message }));
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close().closeAllConnections());

/** The stand-in fails with this message, or never answers if it is empty. */
function failedLookup(message: string) {
  const api = new AdminApi(`http://127.0.0.1:${server.address().port}`, 'token');
  return callContext
    .run({ timeoutMs: message ? 30_000 : 50 }, () => api.find('GetBucketInfo', { id: message }))
    .catch(rethrowLookupError)
    .catch(asConditionError);
}

/** Returns the conditions after each of these results of a lookup. */
function conditionsAfter(states: object[]): string[] {
  let status = {};
  return states.map((state) => {
    const builder = new PlanBuilder({ status }, { all: [] });
    reportLookupFaults(builder, state);
    const { conditions } = builder.build({ gated: true });
    status = { ...builder.status, conditions };
    return conditions.map(({ type, status }) => `${type}=${status}`).join();
  });
}

test.each([
  ['BucketLookupStuck', ''],
  ['BucketMetadataDegraded', 'Internal error: Unable to decode entry of key'],
])('%s is True from the third failure in a row until a lookup succeeds', async (type, message) => {
  const [failure, success] = [await failedLookup(message), { info: {} }];
  expect(conditionsAfter([failure, failure, success, failure, failure, failure, success])).toEqual([
    ...Array(5).fill(''),
    `${type}=True`,
    `${type}=False`,
  ]);
});

test('any other failure sets neither condition', async () => {
  const failure = await failedLookup('Could not reach quorum');
  expect(conditionsAfter([failure, failure, failure])).toEqual(['', '', '']);
});
