import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stringify } from 'yaml';
import { UsageError } from '../core/errors.ts';
import type { ScenarioInput } from '../core/scenario.ts';
import { shown } from '../project/files.ts';
import { createFile, scenarioFolder } from '../project/new-files.ts';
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
export function saveCase(project: Project, issue: Issue, out?: string): string {
  const { cwd } = project;
  const scenario = caseScenario(issue);
  const path = out ? resolve(cwd, out) : resolve(scenarioFolder(project), `${scenario.name}.yaml`);
  if (existsSync(path))
    throw new UsageError(`${shown(path, cwd)} exists already. Remove it, or give another file with --out.`);
  return shown(createFile(path, stringify(scenario, { lineWidth: 0 })), cwd);
}
