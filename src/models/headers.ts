import { UsageError } from '../core/errors.ts';

/** The value of a variable that the config names at `key`. */
export function variable(name: string, key: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new UsageError(`duress.yaml: ${key}: the variable ${name} is not set. Set it in the environment.`);
}

/** Headers with each variable in them read from the environment. `key` is their place in the config. */
export function filledHeaders(headers: Record<string, string> | undefined, key: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers ?? {}).map(([header, template]) => {
      const value = template.replace(/\$\{(\w+)\}/g, (_, name) => variable(name, key).trim());
      if (/^[\w-]+$/.test(header) && !/[^\t\x20-\x7e]/.test(value)) return [header.toLowerCase(), value];
      throw new UsageError(`duress.yaml: ${key}: "${header}" holds a character that no header may have. Remove it.`);
    }),
  );
}
