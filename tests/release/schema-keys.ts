/** The path of every key that a JSON Schema allows, and of every value that it lists. */
export function keysOf(root) {
  const walk = (schema, path) => {
    if (schema.$ref)
      return walk(
        schema.$ref
          .split('/')
          .slice(1)
          .reduce((part, key) => part[key], root),
        path,
      );
    const same = [
      schema.anyOf,
      schema.oneOf,
      schema.allOf,
      schema.items,
      schema.prefixItems,
      schema.additionalProperties,
    ];
    return [
      ...(schema.enum ?? []).map((value) => `${path}=${value}`),
      ...Object.entries(schema.properties ?? {}).flatMap(([key, part]) => [
        `${path}.${key}`,
        ...walk(part, `${path}.${key}`),
      ]),
      ...same.flat().flatMap((part) => (part ? walk(part, path) : [])),
    ];
  };
  return [...new Set(walk(root, ''))];
}
