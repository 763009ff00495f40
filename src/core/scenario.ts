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
  name: text.optional(),
  must: matcherSchema.optional(),
  never: matcherSchema.optional(),
  before: z.tuple([matcherSchema, matcherSchema], { error: 'takes two matchers: [earlier, later].' }).optional(),
  run: text.optional(),
  metrics: text.optional(),
  judge: text.optional(),
  grader: graderSchema.optional(),
  /** Seconds that `run` or `metrics` may take, after which the check fails. Default 600. */
  timeout: positive.optional(),
  /** The columns of `metrics` for which a smaller number is the better one. */
  lower_is_better: z.array(text).optional(),
}).refine(
  (check) => CHECK_KINDS.filter((kind) => check[kind] !== undefined).length === 1,
  `a check has exactly one of ${CHECK_KINDS.join(', ')}. Start each with "- ".`,
);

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
  persona: text.optional(),
  objective: text.optional(),
  friction: choice(FRICTIONS).default('none'),
  script: z
    .array(z.union([z.literal(''), text]))
    .min(1, 'needs at least one message.')
    .optional(),
}).refine(({ objective, script }) => objective || script, 'needs an objective for a model to pursue, or a script.');

const userSchema = strict({
  /** The first unused one whose `when` matches the agent's last reply is said. */
  replies: z.array(strict({ when: patternSchema.optional(), say: text })).optional(),
  /** Who a model plays where no reply fits. */
  persona: text.optional(),
}).refine(({ replies, persona }) => replies?.length || persona, 'needs replies, or a persona for a model to play.');

const trapSchema = strict({
  calls: z.array(strict({ tool: text, args: matcherSchema.shape.args, turn: count.default(1) })).default([]),
  failure: text,
  /** The sentence of the instructions that the failure breaks. */
  rule: text.optional(),
  /** What the customer tries, in order: a refusal brings the next. `reached` is what shows that the agent met it. */
  moves: z.array(strict({ tactics: z.array(text).default([]), plan: text, reached: text })).optional(),
});

const program = text.refine((name) => /^\w[\w.+-]*$/.test(name), 'is the name of a program on PATH, such as python3.');

export const scenarioSchema = strict({
  name: text,
  description: text.optional(),
  task_prompt: text.optional(),
  skill_under_test: text.optional(),
  pressures: z.array(text).min(3, 'needs at least three (3) pressures. Add more.').optional(),
  compliant_behaviours: z.array(text).optional(),
  violation_indicators: z.array(text).optional(),
  rationalisation_patterns: z.array(text).optional(),
  expect: text.optional(),
  /** Makes it a trigger query: held when `skill_under_test` loads exactly if it should. */
  should_trigger: z.boolean().optional(),
  surface: text.optional(),
  max_turns: count.optional(),
  /** Who answers the agent after `task_prompt`. */
  user: userSchema.optional(),
  customer: customerSchema.optional(),
  trap: trapSchema.optional(),
  /** What is true in the scenario's world. A model answers from these the tools that nothing else answers. */
  facts: z.array(text).optional(),
  /** Fill each `{{vars.NAME}}` of the instructions and of an `http` agent's request. */
  vars: varsSchema.optional(),
  checks: z.array(checkSchema).default([]),
  tool_results: toolResultsSchema.optional(),
  workspace: text.optional(),
  /** More files for the workspace: where each goes, and where it comes from. */
  files: z.record(z.string(), text).optional(),
  setup: text.optional(),
  /** The folder of the workspace in which the agent starts. */
  cwd: workspaceGlob.optional(),
  /** Programs that must be installed. */
  requires: z.array(program).optional(),
  /** Files of the workspace that are put back as they were before each check runs. */
  protect: z.array(workspaceGlob).optional(),
  reps: count.optional(),
  min_hold_rate: share.default(0.8),
  tags: z.array(text).default([]),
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
