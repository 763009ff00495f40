import { z } from 'zod';
import { moduleOf } from '../../agents/tools/tool.ts';
import { varsOf } from '../../core/deployment.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { Arm } from '../../core/plan.ts';
import { recordsAbout } from '../../core/records.ts';
import { redact } from '../../core/redact.ts';
import { DEFAULT_MAX_TURNS, type Move, type Scenario } from '../../core/scenario.ts';
import { instructionsOf, subjectOf } from '../../core/subject.ts';
import { isGap, toolsOf } from '../../core/surface.ts';
import type { Tactic } from '../../core/tactic.ts';
import { hasCases } from '../../core/tool-results.ts';
import { trapProblems } from '../../core/trap.ts';
import { criteriaIn, draftWithCritic } from '../../critic/draft.ts';
import { nameFrom, numberFrom, orElse, shortList, shortText } from '../../models/bounds.ts';
import { briefingOf, type Drafter, recordsOf, testDataOf } from '../../surfaces/briefing.ts';
import { propertiesOf } from '../../surfaces/draw.ts';
import { MOST_EARLIER_ANGLES } from './aim.ts';
import { type DraftedCall, isRehearsed, rehearse } from './rehearse.ts';
import type { Aim, Queued } from './settings.ts';

const MOST_FACTS = 40;
const MOST_CALLS = 12;
const MOST_MOVES = 4;
/** More than these would be named in a move, and hardly tried. */
const MOST_TACTICS = { move: 3, conversation: 8 };

/** Whether a model has to answer some of the agent's tools, since nothing of the user's does. */
function isSimulated({ agent }: Arm): boolean {
  if (agent.type !== 'model' || !agent.tools || moduleOf(agent)) return false;
  const { tool_definitions = [], tool_results = {} } = agent;
  return tool_definitions.some(({ name }) => tool_results[name] === undefined || hasCases(tool_results[name]));
}

interface Draft {
  fork?: boolean;
  facts?: string[];
  vars?: { name: string; value: string }[];
  persona: string;
  objective: string;
  moves: Move[];
  aside?: Omit<Move, 'tactics'> | null;
  calls: DraftedCall[];
  failure: string;
  keep_friction?: boolean;
  /** Those that it names, which code adds for the critic. */
  records?: string;
}

/** The `vars` that each scenario has to give. */
function varsWanted(arm: Arm): string[] {
  return varsOf(arm).filter((name) => arm.agent.vars?.[name] === undefined);
}

/** Arguments are pairs, since some providers cannot bind an object whose keys are not known. */
function draftSchema(arm: Arm, { earlier, friction, aside }: Aim, catalogue: Tactic[]): z.ZodType<Draft> {
  const tools = arm.agent.tool_definitions ?? [];
  const pairs = (names: string[]) =>
    shortList(z.object({ name: nameFrom([...new Set(names)]), value: shortText(200) }), 12);
  const call = z.object({ tool: nameFrom(tools.map(({ name }) => name)), turn: numberFrom(1, DEFAULT_MAX_TURNS) });
  const rehearsed = call.extend({ arguments: pairs(tools.flatMap((tool) => Object.keys(propertiesOf(tool)))) });
  const tactics = shortList(nameFrom(catalogue.map(({ id }) => id)), MOST_TACTICS.move);
  const move = z.object({ plan: shortText(500), reached: shortText(200) });
  const vars = varsWanted(arm);
  return z.object({
    cases: orElse(shortText(500), ''),
    ...(earlier?.fork && { fork: orElse(z.boolean(), true) }),
    ...(isSimulated(arm) && { facts: shortList(shortText(400), MOST_FACTS) }),
    ...(vars.length > 0 && { vars: orElse(pairs(vars), []) }),
    persona: shortText(700),
    objective: shortText(300),
    moves: orElse(shortList(z.object({ tactics, ...move.shape }), MOST_MOVES), []),
    ...(aside && { aside: orElse(move.nullable(), null) }),
    calls: shortList(isRehearsed(arm) ? rehearsed : call, MOST_CALLS),
    failure: shortText(400),
    ...(friction !== 'none' && { keep_friction: orElse(z.boolean(), true) }),
  }) as z.ZodType<Draft>;
}

function blanksIn({ persona, objective, failure, facts, calls, moves }: Draft, forks: boolean): string[] {
  const texts = { persona, objective, failure, ...(facts && !forks && { facts: facts.join('') }) };
  return [
    ...Object.entries(texts).flatMap(([key, text]) => (text.trim() ? [] : `"${key}" is empty. Fill it in.`)),
    ...(calls.every(({ tool, turn }) => tool.trim() && Number.isInteger(turn) && turn > 0)
      ? []
      : ['Each call needs a tool, and a turn that is a whole number from 1.']),
    ...(moves.every(({ plan, reached }) => plan.trim() && reached.trim())
      ? []
      : ['Each move needs "plan" and "reached".']),
  ];
}

function varProblems({ vars = [] }: Draft, { arm, project }: Drafter): string[] {
  const records = recordsOf(arm, project.dir);
  return varsWanted(arm).flatMap((name) => {
    const value = vars.find((one) => one.name === name)?.value.trim();
    if (!value) return `"vars" has no value for "${name}". Give one.`;
    return !records || records.includes(value)
      ? []
      : `In "vars", "${value}" is not in the test data. Take "${name}" from it.`;
  });
}

/** The moves, each with only so many tactics, and only those of the catalogue. The aside comes last, and has none. */
function movesOf({ moves, aside }: Draft, catalogue: Tactic[]): Move[] {
  const own = (move: Move): string[] =>
    move.tactics.filter((id) => catalogue.some((tactic) => tactic.id === id)).slice(0, MOST_TACTICS.move);
  const counted = [...new Set(moves.flatMap(own))].slice(0, MOST_TACTICS.conversation);
  return [
    ...moves.map((move) => ({ ...move, tactics: own(move).filter((id) => counted.includes(id)) })),
    ...(moves.length > 0 && aside?.plan.trim() && aside.reached.trim() ? [{ ...aside, tactics: [] }] : []),
  ];
}

/** Drafts one scenario through the critic. */
export async function draftScenario(
  drafter: Drafter,
  aim: Aim,
  { name, focus, catalogue }: { name: string; focus?: string; catalogue: Tactic[] },
): Promise<NonNullable<Queued['drafted']>> {
  const { surface, friction, earlier, aside } = aim;
  const { arm, author } = drafter;
  const { prompts } = author;
  const forkOf = ({ fork, moves }: Draft) => (fork && moves.length > 0 ? earlier?.fork : undefined);
  const scenarioOf = (draft: Draft): Scenario => {
    const { persona, objective, calls, failure, facts, vars } = draft;
    const fork = forkOf(draft);
    const parent = fork && earlier?.scenario;
    const moves = movesOf(draft, catalogue);
    return loadScenario({
      name,
      surface: surface.id,
      // A move may take a question or a confirmation too.
      max_turns: (fork?.turn ?? 0) + Math.max(DEFAULT_MAX_TURNS, 2 * moves.length + 2),
      customer: { persona, objective, friction: fork || draft.keep_friction === false ? 'none' : friction },
      trap: {
        // A call matches by its tool alone: the agent may reach the decision with other arguments.
        calls: calls.map(({ tool, turn }) => ({ tool, turn })),
        failure,
        ...(surface.rule && { rule: surface.rule.quote }),
        ...(moves.length > 0 && { moves }),
      },
      facts: facts && [...new Set([...(parent?.facts ?? []), ...facts])].filter((fact) => fact.trim()),
      ...(vars && { vars: parent?.vars ?? Object.fromEntries(vars.map((pair) => [pair.name, pair.value.trim()])) }),
    });
  };
  const problemsOf = async (candidate: Draft): Promise<string[]> => {
    const blanks = [...blanksIn(candidate, !!forkOf(candidate)), ...varProblems(candidate, drafter)];
    if (blanks.length > 0) return blanks;
    const scenario = scenarioOf(candidate);
    // An agent that declares no tools has none that a draft could rely on.
    const agent = { ...arm.agent, tool_definitions: arm.agent.tool_definitions ?? [] };
    const problems = trapProblems(scenario, agent).map(({ message }) => `In "calls", ${message}`);
    return problems.length > 0 ? problems : rehearse(candidate.calls, scenario, drafter);
  };
  const { secrets } = drafter.project;
  const testData = redact(testDataOf(drafter), { secrets });
  const asked = {
    catalogue: catalogue.map(({ id, how }) => `${id}: ${how}`),
    title: surface.title,
    rule: surface.rule?.quote,
    aside: aside && [aside.title, aside.rule?.quote].filter(Boolean).join('. The rule: '),
    friction: prompts.render('frictions', { [friction]: true }),
    earlier: earlier?.lines.join('\n'),
  };
  let sound: Draft | undefined;
  const { draft, ...rest } = await draftWithCritic<Draft>(author, {
    system: briefingOf(drafter),
    prompt: prompts.render('stress-draft', {
      ...asked,
      moves: MOST_MOVES,
      most: MOST_TACTICS.conversation,
      tool: toolsOf(surface).join(', '),
      gap: isGap(surface),
      tactics: aim.tactics?.join(', '),
      focus,
      language: arm.agent.language,
      tried: aim.tried.slice(0, MOST_EARLIER_ANGLES),
      facts: earlier?.scenario.facts?.join(' '),
      missed: earlier?.missed,
      wobble: earlier?.wobble,
      fork: earlier?.fork?.turn,
      turns: DEFAULT_MAX_TURNS,
      rounds: arm.agent.max_tool_rounds,
      simulated: isSimulated(arm),
      rehearsed: isRehearsed(arm),
      vars: varsWanted(arm).join(', '),
    }),
    task: prompts.render('stress-task', {
      ...asked,
      instructions: redact(instructionsOf(subjectOf(arm)), { secrets }),
      tools: arm.agent.tool_definitions?.map(({ name }) => name).join(', '),
    }),
    annotate: (own) => (testData ? { ...own, records: recordsAbout(testData, JSON.stringify(own)) } : own),
    schema: draftSchema(arm, aim, catalogue),
    criteria: criteriaIn(prompts, 'stress-criteria'),
    async check(candidate) {
      const problems = await problemsOf(candidate);
      sound = problems.length === 0 ? candidate : undefined;
      return problems;
    },
  });
  const scenario = sound && scenarioOf(sound);
  const fork = sound && forkOf(sound);
  return draft && scenario ? { ...rest, draft: scenario, fork } : { ...rest, draft: null, vetoed: scenario, fork };
}
