import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stringify } from 'yaml';
import { UsageError } from '../core/errors.ts';
import { type ScenarioInput, untagged } from '../core/scenario.ts';
import { shown } from '../project/files.ts';
import { createFile, scenarioFolder } from '../project/new-files.ts';
import type { Project } from '../project/project.ts';
import type { Database } from '../store/schema.ts';
import type { Issue } from './issues.ts';
import { scenarioOfIssue } from './recording.ts';

/** The case in which a fault of the instructions bites, as a scenario. */
function caseScenario({ id, act, title, findings, suppressed }: Issue): ScenarioInput | undefined {
  const proof = [...findings, ...suppressed][0]?.proof;
  if (proof?.source !== 'audit') return undefined;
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
export async function saveCase(project: Project, db: Database, issue: Issue, out?: string): Promise<string> {
  const { cwd } = project;
  const scenario = caseScenario(issue) ?? untagged(await scenarioOfIssue(project, db, issue));
  const path = out ? resolve(cwd, out) : resolve(scenarioFolder(project), `${scenario.name}.yaml`);
  if (existsSync(path))
    throw new UsageError(`${shown(path, cwd)} exists already. Remove it, or give another file with --out.`);
  return shown(createFile(path, stringify(scenario, { lineWidth: 0 })), cwd);
}
