const MASK = '***';

// Shorter values would mask ordinary words, and the gaps would give them away.
const SHORTEST_MASKED = 4;

const URL_PASSWORD = /(:\/\/[^\s:/@]*:)\S*(?=@)/g;
const ASSIGNMENT = /((?:password|secret|secret_key|access_key|token)["']?\s*=\s*)\S+/gi;

/** Hides the given values, and whatever has the shape of a credential, in text from elsewhere. */
export function mask(text: string, secrets: readonly string[] = []): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_MASKED)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length)
    .reduce((masked, secret) => masked.replaceAll(secret, MASK), text)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(ASSIGNMENT, `$1${MASK}`);
}
