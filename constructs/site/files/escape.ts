/** How a user's text stays text in each of a site's languages. */

/** One word of nginx config, for a place where nginx expands no variables, such as a location. */
export function nginxWord(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}

/**
 * Defines a variable that holds `text`, for the places where nginx does expand them. It has no
 * escape for `$`, but takes the values of `geo` as they are.
 */
export function nginxConstant(name: string, text: string): string {
  return `geo $${name} { default ${nginxWord(text)}; }`;
}

/** A pattern for exactly these bytes, with nothing in it that nginx or PCRE would read. */
export function pattern(text: string): string {
  return text.replace(/[^\w/@-]/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '\\x$&'),
  );
}

/** Braces too, since OAuth2 Proxy reads its page as a Go template. */
export function html(text: string): string {
  return text.replace(/[&<>"'{}]/g, (character) => `&#${character.charCodeAt(0)};`);
}
