import type { Role } from '../core/usage.ts';
import type { LiveRole } from '../features/validate/live.ts';

const resultOf = ({ model, checks }: LiveRole): string => JSON.stringify([model, checks]);

/** What `validate --live` found: a line for the roles that fared alike, and under it a line for each check. */
export function liveLines(roles: LiveRole[]): string[] {
  const alike = (own: LiveRole): Role[] =>
    roles.filter((other) => resultOf(other) === resultOf(own)).map(({ role }) => role);
  return roles
    .filter((own) => alike(own)[0] === own.role)
    .flatMap((own) => [
      `${alike(own).join(', ')}: ${own.model}`,
      ...own.checks.map(({ name, result, detail = '' }) =>
        `  ${name.padEnd(8)}${result.padEnd(9)}${detail.replaceAll('\n', `\n${' '.repeat(19)}`)}`.trimEnd(),
      ),
    ]);
}
