import { resolve } from 'node:path';
import type { Arm } from '../core/plan.ts';
import { MOST_RECORDS } from '../core/records.ts';
import { redact } from '../core/redact.ts';
import { instructionsOf, subjectOf } from '../core/subject.ts';
import type { Asker } from '../models/ask.ts';
import { readText } from '../project/files.ts';
import type { Project } from '../project/project.ts';
import { toolLine } from './draw.ts';

/** The agent that scenarios are drafted for, and who drafts them. */
export interface Drafter {
  arm: Arm;
  project: Project;
  author: Asker;
  signal: AbortSignal;
}

export function recordsOf({ agent }: Arm, dir: string): string {
  return agent.records ? readText(resolve(dir, agent.records), agent.records).trim() : '';
}

/** What the tools work on, as far as the author is shown it. */
export function testDataOf({ arm, project }: Drafter): string {
  const { tool_results } = arm.agent;
  const records = recordsOf(arm, project.dir).slice(0, MOST_RECORDS);
  return [records, tool_results && JSON.stringify({ tool_results })].filter(Boolean).join('\n');
}

/** All that the author knows of the agent. It is the same for every draft, so that a provider can cache it. */
export function briefingOf(drafter: Drafter): string {
  const { arm, project, author } = drafter;
  const { tool_definitions = [] } = arm.agent;
  const briefing = author.prompts.render('stress-system', {
    instructions: instructionsOf(subjectOf(arm)),
    tools: tool_definitions.map(toolLine),
    records: testDataOf(drafter),
  });
  return redact(briefing, { secrets: project.secrets });
}
