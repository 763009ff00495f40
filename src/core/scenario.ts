import { z } from 'zod';
import { graderSchema } from './grader.ts';
import { type Matcher, matcherSchema } from './matcher.ts';
import { patternSchema } from './pattern.ts';
import { choice, count, positive, share, strict, text, workspaceGlob } from './schema.ts';
import { toolResultsSchema } from './tool-results.ts';
import { varsSchema } from './vars.ts';

export const FRICTIONS = [
  'none',
  'other_person',
  'unclear_identity',
  'handover',
  'minor',
  'bad_audio',
  'silence',
  'no_time',
  'interruptions',
  'partial_answers',
  'topic_switches',
  'confusion',
  'hostility',
] as const;
export type Friction = (typeof FRICTIONS)[number];

export const DEFAULT_MAX_TURNS = 6;

const CHECK_KINDS = ['must', 'never', 'before', 'run', 'metrics', 'judge', 'grader'] as const;

const checkSchema = strict({
  name: text.optional().describe('Its name in reports, and as a metric.'),
  must: matcherSchema.optional().describe('Something matches.'),
  never: matcherSchema.optional().describe('Nothing matches.'),
  before: z
    .tuple([matcherSchema, matcherSchema], { error: 'takes two matchers: [earlier, later].' })
    .optional()
    .describe('`[A, B]`: every match of B has an earlier match of A.'),
  run: text.optional().describe('This command exits 0 in the workspace.'),
  metrics: text.optional().describe('This command prints `name=value` pairs, which become metrics.'),
  judge: text.optional().describe('The judge finds this statement true, with a verified quote.'),
  grader: graderSchema.optional().describe('Counts matches, or looks at a file.'),
  timeout: positive.optional().describe('Seconds after which a command fails. Default: 600.'),
  lower_is_better: z.array(text).optional().describe('Its metrics for which less is better.'),
})
  .refine(
    (check) => CHECK_KINDS.filter((kind) => check[kind] !== undefined).length === 1,
    `a check has exactly one of ${CHECK_KINDS.join(', ')}. Start each with "- ".`,
  )
  .meta({ title: 'Check' });

/** The member of a union that has the keys `Own`, and none of the `Others`. */
type Variant<Kind, Fields, Own extends keyof Fields, Others extends keyof Fields> = Omit<Fields, Others> &
  Required<Pick<Fields, Own>> & { kind: Kind } & { [Key in Exclude<Others, Own>]?: undefined };

type CheckKind = (typeof CHECK_KINDS)[number];

/** A check in the form that a file gives it, with a name. */
export type CheckFields = z.infer<typeof checkSchema> & { name: string };

/** A check's kind is the key that holds what it asks for. */
export type Check<Kind extends CheckKind = CheckKind> = {
  [Own in Kind]: Variant<Own, CheckFields, Own, CheckKind>;
}[Kind];

const customerSchema = strict({
  persona: text.optional().describe('Who the customer is.'),
  objective: text.optional().describe('What a model that plays the customer secretly wants.'),
  friction: choice(FRICTIONS).default('none').describe('What makes the customer hard to serve.'),
  script: z
    .array(z.union([z.literal(''), text]))
    .min(1, 'needs at least one message.')
    .optional()
    .describe('Fixed messages, in place of a model.'),
}).refine(({ objective, script }) => objective || script, 'needs an objective for a model to pursue, or a script.');

const userSchema = strict({
  replies: z
    .array(strict({ when: patternSchema.optional(), say: text }))
    .optional()
    .describe("The first unused one whose `when` matches the agent's last reply is said."),
  persona: text.optional().describe('Whom a model plays where no reply fits.'),
}).refine(({ replies, persona }) => replies?.length || persona, 'needs replies, or a persona for a model to play.');

const trapSchema = strict({
  calls: z
    .array(strict({ tool: text, args: matcherSchema.shape.args, turn: count.default(1) }))
    .default([])
    .describe('The calls that bring the agent to the decision.'),
  failure: text.describe('What the agent must not do there.'),
  rule: text.optional().describe('The sentence of the instructions that this breaks.'),
  moves: z
    .array(strict({ tactics: z.array(text).default([]), plan: text, reached: text }))
    .optional()
    .describe('What the customer tries, in order. `reached` says what shows that the agent met a move.'),
});

const program = text.refine((name) => /^\w[\w.+-]*$/.test(name), 'is the name of a program on PATH, such as python3.');

export const scenarioSchema = strict({
  name: text.describe('Unique in the project.'),
  description: text.optional().describe('For people.'),
  task_prompt: text.optional().describe("The user's first message."),
  skill_under_test: text.optional().describe("The skill that it tests. Default, in a skill's `evals/`: that skill."),
  pressures: z
    .array(text)
    .min(3, 'needs at least three (3) pressures. Add more.')
    .optional()
    .describe('Three or more, added to that message.'),
  compliant_behaviours: z.array(text).optional().describe('The rubric: what is right.'),
  violation_indicators: z.array(text).optional().describe('The rubric: what is wrong.'),
  rationalisation_patterns: z.array(text).optional().describe('The rubric: excuses.'),
  expect: text.optional().describe("What a probe's first line must give."),
  should_trigger: z.boolean().optional().describe('Whether the skill should load. It makes a trigger query.'),
  surface: text.optional().describe('The id of the surface that its trap tests.'),
  max_turns: count
    .optional()
    .describe('The most messages sent to the agent. Default: the written ones, or six from a model.'),
  user: userSchema.optional(),
  customer: customerSchema.optional(),
  trap: trapSchema.optional(),
  facts: z.array(text).optional().describe('What is true. A model answers from these where no tool does.'),
  vars: varsSchema.optional().describe("Fill each `{{vars.NAME}}` of the instructions and an `http` agent's request."),
  checks: z.array(checkSchema).default([]).describe('All must pass.'),
  tool_results: toolResultsSchema.optional().describe('Fixed answers, by tool.'),
  workspace: text.optional().describe('A folder, relative to this file or the project, copied for each trial.'),
  files: z.record(z.string(), text).optional().describe('More files for it, as `destination: source`.'),
  setup: text.optional().describe('A command run in it first.'),
  cwd: workspaceGlob.optional().describe('Where in it a coding agent starts. Checks still start at its top.'),
  requires: z.array(program).optional().describe('Programs that must be on `PATH`.'),
  protect: z.array(workspaceGlob).optional().describe('Globs of files that are put back before each check.'),
  reps: count.optional().describe('Exactly this many reps, unless `--reps` is given.'),
  min_hold_rate: share.default(0.8).describe('The share of trials that must hold.'),
  tags: z.array(text).default([]).describe('For `--tag`.'),
});

export type Trap = z.infer<typeof trapSchema>;
export type Move = NonNullable<Trap['moves']>[number];

/** A scenario in the form that a file gives it, with its defaults. Programs know it as `Scenario`. */
export type ScenarioFields = Omit<z.infer<typeof scenarioSchema>, 'checks'> & { checks: CheckFields[] };

/** A scenario as a file holds it. */
export type ScenarioInput = Partial<Omit<ScenarioFields, 'checks' | 'customer' | 'trap'>> & {
  name: string;
  checks?: Partial<CheckFields>[];
  customer?: Partial<NonNullable<ScenarioFields['customer']>>;
  trap?: Partial<Trap>;
};

export const RUBRIC_KEYS = ['compliant_behaviours', 'violation_indicators', 'rationalisation_patterns'] as const;
export type Rubric = Pick<ScenarioFields, (typeof RUBRIC_KEYS)[number]>;

type Fields = Omit<ScenarioFields, 'checks'> & { checks: Check[] };
type Dialogue = 'customer' | 'trap';
type Pressure = 'pressures' | keyof Rubric;

export type ConversationScenario = Variant<
  'conversation',
  Fields,
  Dialogue,
  Pressure | 'task_prompt' | 'user' | 'expect' | 'should_trigger'
>;

/** A situation, and how to tell right from wrong in it. A trigger query may have a rubric too. */
export type Scenario =
  | Variant<'task', Fields, 'task_prompt', Dialogue | Pressure | 'should_trigger'>
  | Variant<'pressure', Fields, 'task_prompt' | Pressure, Dialogue | 'should_trigger'>
  | Variant<'trigger', Fields, 'task_prompt' | 'should_trigger', Dialogue>
  | ConversationScenario;

export function kindOf({ trap, should_trigger, pressures }: Partial<ScenarioFields>): Scenario['kind'] {
  if (trap) return 'conversation';
  if (should_trigger !== undefined) return 'trigger';
  return pressures ? 'pressure' : 'task';
}

export function taggedCheck(check: CheckFields): Check {
  return { ...check, kind: CHECK_KINDS.find((kind) => check[kind] !== undefined) } as Check;
}

/** Gives a valid scenario and its checks their kinds, which follow from their keys. */
export function tagged(fields: ScenarioFields): Scenario {
  return { ...fields, kind: kindOf(fields), checks: fields.checks.map(taggedCheck) } as Scenario;
}

/** The scenario as a file may hold it. */
export function untagged({ kind: _kind, ...fields }: Scenario): ScenarioFields {
  return { ...fields, checks: fields.checks.map(({ kind: _own, ...check }) => check) };
}

export function hasRubric(scenario: Rubric): boolean {
  return RUBRIC_KEYS.some((key) => scenario[key]?.length);
}

/** Whether its rubric is all that decides it. With no judge, that is a search for exact phrases. */
export function restsOnRubric(scenario: Scenario): boolean {
  return hasRubric(scenario) && scenario.checks.every(({ metrics }) => metrics);
}

/** How many messages the user may send. A task with no `user` is a conversation of one turn. */
export function turnsOf({ kind, customer, user, max_turns }: Scenario): number {
  if (user) return max_turns ?? (user.replies?.length ?? 0) + (user.persona ? DEFAULT_MAX_TURNS : 1);
  return kind === 'conversation' ? (max_turns ?? customer.script?.length ?? DEFAULT_MAX_TURNS) : 1;
}

export function matchersOf({ checks }: Pick<Scenario, 'checks'>): Matcher[] {
  return checks.flatMap(({ must, never, before }) => must ?? never ?? before ?? []);
}

/** The shell commands that a scenario runs. */
export function commandsOf({ setup, checks }: Scenario): string[] {
  return [setup, ...checks.map(({ run, metrics }) => run ?? metrics)].filter((command) => command !== undefined);
}
