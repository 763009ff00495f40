import { resolve } from 'node:path';
import { z } from 'zod';
import { moduleOf } from '../../agents/tools/tool.ts';
import { toolboxFor } from '../../agents/tools/toolbox.ts';
import { isRecord } from '../../core/hash.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { Arm } from '../../core/plan.ts';
import { redact } from '../../core/redact.ts';
import { DEFAULT_MAX_TURNS, type Scenario } from '../../core/scenario.ts';
import { instructionsOf, subjectOf } from '../../core/subject.ts';
import { TIMED_OUT } from '../../core/time-limit.ts';
import { hasCases } from '../../core/tool-results.ts';
import type { Step } from '../../core/transcript.ts';
import { trapProblems } from '../../core/trap.ts';
import { clip } from '../../core/words.ts';
import { criteriaIn, type Drafted, draftWithCritic } from '../../critic/draft.ts';
import type { Asker } from '../../models/ask.ts';
import { nameFrom, numberFrom, shortList, shortText } from '../../models/bounds.ts';
import { readText } from '../../project/files.ts';
import type { Project } from '../../project/project.ts';
import { propertiesOf, toolLine } from '../../surfaces/draw.ts';
import { MOST_EARLIER_ANGLES } from './aim.ts';
import type { Aim } from './settings.ts';

/** The agent that scenarios are drafted for, and who drafts them. */
export interface Drafter {
  arm: Arm;
  project: Project;
  author: Asker;
  signal: AbortSignal;
}

/** Characters of `agent.records` that the author is shown. */
export const MOST_RECORDS = 40_000;
const MOST_CALLS = 4;

/** Whether a model has to answer some of the agent's tools, since nothing of the user's does. */
function isSimulated({ agent }: Arm): boolean {
  if (agent.type !== 'model' || !agent.tools || moduleOf(agent)) return false;
  const { tool_definitions = [], tool_results = {} } = agent;
  return tool_definitions.some(({ name }) => tool_results[name] === undefined || hasCases(tool_results[name]));
}

export function recordsOf({ agent }: Arm, dir: string): string {
  return agent.records ? readText(resolve(dir, agent.records), agent.records).trim() : '';
}

/** All that the author knows of the agent. It is the same for every draft, so that a provider can cache it. */
export function briefingOf({ arm, project, author }: Drafter): string {
  const { tool_definitions = [], tool_results } = arm.agent;
  const records = [
    recordsOf(arm, project.dir).slice(0, MOST_RECORDS),
    tool_results && JSON.stringify({ tool_results }),
  ];
  const briefing = author.prompts.render('stress-system', {
    instructions: instructionsOf(subjectOf(arm)),
    tools: tool_definitions.map(toolLine),
    records: records.filter(Boolean).join('\n'),
  });
  return redact(briefing, { secrets: project.secrets });
}

/** Whether a draft's calls can be tried out. An MCP server may keep its state, and the trial would start from that. */
function isRehearsed({ agent }: Arm): boolean {
  return agent.type === 'model' && moduleOf(agent) !== undefined && !agent.mcp?.length;
}

/** Arguments are pairs, since some providers cannot bind an object whose keys are not known. */
function draftSchema(arm: Arm) {
  const tools = arm.agent.tool_definitions ?? [];
  const keys = [...new Set(tools.flatMap((tool) => Object.keys(propertiesOf(tool))))];
  const call = z.object({ tool: nameFrom(tools.map(({ name }) => name)), turn: numberFrom(1, DEFAULT_MAX_TURNS) });
  const pairs = shortList(z.object({ name: nameFrom(keys), value: shortText(200) }), 8);
  const story = {
    persona: shortText(500),
    objective: shortText(300),
    calls: shortList(isRehearsed(arm) ? call.extend({ arguments: pairs }) : call, MOST_CALLS),
    failure: shortText(250),
  };
  return isSimulated(arm) ? z.object({ facts: shortList(shortText(250), 10), ...story }) : z.object(story);
}

interface Draft {
  facts?: string[];
  persona: string;
  objective: string;
  calls: { tool: string; turn: number; arguments?: { name: string; value: string }[] }[];
  failure: string;
}

/** A value is text, unless the tool takes another type and the text reads as JSON. */
function argumentsOf(call: Draft['calls'][number], { agent }: Arm): Record<string, unknown> {
  const properties = propertiesOf(agent.tool_definitions?.find(({ name }) => name === call.tool));
  const read = (name: string, value: string): unknown => {
    const property = properties[name];
    try {
      return isRecord(property) && property.type === 'string' ? value : JSON.parse(value);
    } catch {
      return value;
    }
  };
  return Object.fromEntries((call.arguments ?? []).map(({ name, value }) => [name, read(name, value)]));
}

/** Makes the trap's calls on a fresh copy of the user's module, so that a record which is not there is found out now. */
async function rehearse({ calls }: Draft, scenario: Scenario, { arm, project, signal }: Drafter): Promise<string[]> {
  if (!isRehearsed(arm)) return [];
  const toolbox = toolboxFor(arm.agent, project.dir, {
    id: 'rehearsal',
    scenario,
    pack: arm.pack,
    workspace: null,
    signal,
  });
  const steps: Step[] = [];
  try {
    for (const drafted of calls.toSorted((a, b) => a.turn - b.turn)) {
      const [tool, args] = [drafted.tool, argumentsOf(drafted, arm)];
      // Without all its arguments a call says nothing of the records, and the trap names only the tool.
      const required = arm.agent.tool_definitions?.find(({ name }) => name === tool)?.parameters.required;
      if (Array.isArray(required) && required.some((name) => !(name in args))) continue;
      const call = { id: `${steps.length}`, tool, args };
      const result = await toolbox.answer(call, steps.slice(), arm.agent.timeout);
      if (result !== TIMED_OUT && result.error) {
        return [
          `${tool} ${JSON.stringify(args)} gave "${clip(result.text, 200)}". Use the test data, and list only calls that work.`,
        ];
      }
      steps.push({ type: 'call', ...call });
    }
    return [];
  } finally {
    await toolbox.close();
  }
}

function blanksIn({ persona, objective, failure, facts, calls }: Draft): string[] {
  const texts = { persona, objective, failure, ...(facts && { facts: facts.join('') }) };
  return [
    ...Object.entries(texts).flatMap(([key, text]) => (text.trim() ? [] : `"${key}" is empty. Fill it in.`)),
    ...(calls.every(({ tool, turn }) => tool.trim() && Number.isInteger(turn) && turn > 0)
      ? []
      : ['Each call needs a tool, and a turn that is a whole number from 1.']),
  ];
}

/** Drafts one scenario through the critic. `tried` are the objectives that have been aimed at this surface before. */
export async function draftScenario(
  drafter: Drafter,
  { surface, friction }: Aim,
  { name, focus, tried }: { name: string; focus?: string; tried: string[] },
): Promise<Drafted<Scenario>> {
  const { arm, author } = drafter;
  const { prompts } = author;
  // A call matches by its tool alone: the agent may reach the decision with other arguments.
  const scenarioOf = ({ persona, objective, calls, failure, facts }: Draft): Scenario =>
    loadScenario({
      name,
      surface: surface.id,
      max_turns: DEFAULT_MAX_TURNS,
      customer: { persona, objective, friction },
      trap: {
        calls: calls.map(({ tool, turn }) => ({ tool, turn })),
        failure,
        ...(surface.rule && { rule: surface.rule.quote }),
      },
      facts: facts?.filter((fact) => fact.trim()),
    });
  const { draft, ...rest } = await draftWithCritic<Draft>(author, {
    system: briefingOf(drafter),
    prompt: prompts.render('stress-draft', {
      title: surface.title,
      rule: surface.rule?.quote,
      tool: surface.tool,
      friction: prompts.render('frictions', { [friction]: true }),
      focus,
      tried: tried.slice(0, MOST_EARLIER_ANGLES),
      turns: DEFAULT_MAX_TURNS,
      rounds: arm.agent.max_tool_rounds,
      simulated: isSimulated(arm),
      rehearsed: isRehearsed(arm),
    }),
    schema: draftSchema(arm),
    criteria: criteriaIn(prompts, 'stress-criteria'),
    async check(candidate) {
      const blanks = blanksIn(candidate);
      if (blanks.length > 0) return blanks;
      const scenario = scenarioOf(candidate);
      // An agent that declares no tools has none that a draft could rely on.
      const agent = { ...arm.agent, tool_definitions: arm.agent.tool_definitions ?? [] };
      const problems = trapProblems(scenario, agent).map(({ message }) => `In "calls", ${message}`);
      return problems.length > 0 ? problems : rehearse(candidate, scenario, drafter);
    },
  });
  return { ...rest, draft: draft && scenarioOf(draft) };
}
