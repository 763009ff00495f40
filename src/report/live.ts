import type { LiveRole } from '../features/validate/live.ts';

/** What `validate --live` found: a line for each role, and under it a line for each check. */
export function liveLines(roles: LiveRole[]): string[] {
  return roles.flatMap(({ role, model, checks }) => [
    `${role}: ${model}`,
    ...checks.map(({ name, result, detail = '' }) =>
      `  ${name.padEnd(8)}${result.padEnd(9)}${detail.replaceAll('\n', `\n${' '.repeat(19)}`)}`.trimEnd(),
    ),
  ]);
}
