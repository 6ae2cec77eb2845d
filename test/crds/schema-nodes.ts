/** Every node of a schema, by its path. */
export function* nodes(node, path = '') {
  yield [path, node];
  for (const [key, child] of Object.entries(node.properties ?? {}))
    yield* nodes(child, `${path}.${key}`);
  const member = node.items ?? node.additionalProperties;
  if (member) yield* nodes(member, `${path}[]`);
}
