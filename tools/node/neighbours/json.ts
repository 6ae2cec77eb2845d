/** Sends JSON to a neighbour. Any answer but a success is an error that quotes it. */
export async function sendJson(
  method: string,
  url: string,
  headers: Readonly<Record<string, string>>,
  body?: object,
): Promise<Response> {
  const response = await fetch(url, {
    method,
    // uWSGI closes every connection without saying so, which would fail the next request on it.
    headers: { 'content-type': 'application/json', connection: 'close', ...headers },
    body: JSON.stringify(body),
  });
  if (response.ok) return response;
  throw new Error(`${method} ${url}: ${response.status} ${await response.text()}`);
}
