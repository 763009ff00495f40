import { UsageError } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import { messagesIn, replayOf, scenarioFrom } from '../core/replay.ts';
import type { Scenario } from '../core/scenario.ts';
import type { Project } from '../project/project.ts';
import { agentSpecOf } from '../runs/arms.ts';
import { getConversation } from '../store/conversations.ts';
import { loadRun } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { attemptsOf } from '../store/trials.ts';
import type { Issue } from './issues.ts';

async function recordingOf(
  project: Project,
  db: Database,
  finding: Finding,
  name: string,
): Promise<Scenario | undefined> {
  const { proof, agent, title: failure, rule, surface } = finding;
  const trap = { failure, ...(rule && { rule }) };
  if (proof.source === 'stress') {
    const trial = (await attemptsOf(db, proof.run, proof.trial)).at(-1);
    const played =
      trial && (await loadRun(db, proof.run)).plan.cases.find(({ scenario }) => scenario.name === trial.scenario);
    if (!trial || !played) return undefined;
    const scenario = replayOf(played.scenario, trial.transcript);
    // The finding may be a side finding, and so not the trap's own failure.
    return { ...scenario, name, surface: surface ?? undefined, trap: { calls: [], ...trap } };
  }
  const stored = proof.source === 'production' ? await getConversation(db, agent, proof.conversation) : undefined;
  const transcript = stored?.conversation.transcript;
  if (!transcript || !messagesIn(transcript).some(Boolean)) return undefined;
  const { type, tool_definitions = [] } = await agentSpecOf(project);
  return {
    ...scenarioFrom(name, transcript, trap, type === 'model' ? tool_definitions : []),
    surface: surface ?? undefined,
  };
}

/** The issue's newest conversation that is still stored, as a scenario with the customer's turns as its script. */
export async function scenarioOfIssue(project: Project, db: Database, issue: Issue): Promise<Scenario> {
  const { id, findings, suppressed } = issue;
  const all = [...findings, ...suppressed];
  if (all[0]?.proof.source === 'audit') {
    throw new UsageError(
      `Issue ${id} came from an audit, and has no conversation. Keep its case with: duress inbox save ${id}`,
    );
  }
  for (const finding of all) {
    const scenario = await recordingOf(project, db, finding, `issue-${id}`);
    if (scenario)
      return { ...scenario, description: `The customer's turns of issue ${id}.`, tags: [finding.proof.source] };
  }
  throw new UsageError(`No conversation of issue ${id} is still stored with its customer's turns. Import one again.`);
}
