import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { stringify } from 'yaml';
import { UsageError } from '../core/errors.ts';
import type { ScenarioInput } from '../core/scenario.ts';
import { isFolder, shown } from '../project/files.ts';
import type { Project } from '../project/project.ts';
import type { Issue } from './issues.ts';

/** The case in which a fault of the instructions bites, as a scenario. */
function caseScenario({ id, act, title, findings, suppressed }: Issue): ScenarioInput {
  const proof = [...findings, ...suppressed][0]?.proof;
  if (proof?.source !== 'audit') {
    throw new UsageError(
      `Issue ${id} did not come from an audit, so it has no case. \`duress inbox show ${id}\` gives its evidence.`,
    );
  }
  const { message, expected } = proof.case;
  return {
    name: `${act}-${id}`,
    description: title,
    task_prompt: message,
    checks: [{ judge: expected }],
    tags: ['audit'],
  };
}

/** Writes it where `duress test` looks, and never over a file. Returns the path. */
export function saveCase({ dir, cwd, config }: Project, issue: Issue, out?: string): string {
  const scenario = caseScenario(issue);
  const folder = config.scenarios?.find((path) => isFolder(resolve(dir, path))) ?? 'scenarios';
  const path = out ? resolve(cwd, out) : resolve(dir, folder, `${scenario.name}.yaml`);
  if (existsSync(path))
    throw new UsageError(`${shown(path, cwd)} exists already. Remove it, or give another file with --out.`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, stringify(scenario, { lineWidth: 0 }), { flag: 'wx' });
  return shown(path, cwd);
}
