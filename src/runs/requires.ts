import { join } from 'node:path';
import { isProgram } from '../agents/coding/installation.ts';
import { projectFolders, searchPath } from '../agents/sandbox/host.ts';
import { UsageError } from '../core/errors.ts';
import type { Case } from '../core/plan.ts';

/** Refuses scenarios that require a program which a trial would not find. */
export function requirePrograms(cases: Case[], projectDir: string): void {
  if (!cases.some(({ scenario }) => scenario.requires)) return;
  const path = searchPath(projectFolders(projectDir));
  const problems = cases.flatMap(({ scenario: { name, requires = [] }, source }) =>
    requires
      .filter((program) => !path.some((folder) => isProgram(join(folder, program))))
      .map(
        (program) => `${source}: "${name}" requires ${program}, which is not on PATH. Install it outside the project.`,
      ),
  );
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
}
