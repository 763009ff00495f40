/** The fields that each answer is promised to have. An answer may hold more. */
import { z } from 'zod';
import { FINDING_STATUSES, OWNERS } from '../core/finding.ts';
import { COVERAGE_STATUSES, SURFACE_KINDS } from '../core/surface.ts';
import { OUTCOMES } from '../core/trial.ts';
import { ISSUE_STATUSES } from '../issues/issues.ts';

const { array: list, looseObject: object } = z;
const [text, number, flag] = [z.string(), z.number(), z.boolean()];
const count = z.number().min(0);
const measure = number.nullable();
const interval = list(number).min(2).max(2).nullable();
const outcome = z.enum(OUTCOMES);
const outcomes = z.record(outcome, count);
const counts = { trials: count, outcomes, rate: measure, interval };
const citation = object({ path: text, line: count, quote: text });

export const error = object({ error: text.describe('The cause, and the fix.') });

export function page(item: z.ZodType, more: z.ZodRawShape = {}): z.ZodType {
  return object({ items: list(item), total: count, next: measure.describe('The offset of the next page.'), ...more });
}

export const project = object({
  agents: list(
    object({ name: text, configurations: list(text).nullable().describe('Null when it cannot be run here.') }),
  ),
  stress: object({ default_count: count, max_count: count }),
  max_body_bytes: count,
});

const head = {
  run: text,
  kind: text,
  created_at: text,
  status: z.enum(['running', 'finished', 'interrupted', 'budget']),
  result: z.enum(['pass', 'fail', 'inconclusive']),
  headline: text,
  agent: object({ name: text, version: text }),
};

const setting = {
  configurations: list(text.nullable()).describe("Those of its arms. Null is the config's own agent."),
  models: list(text),
  focus: text.nullable(),
};

export const runSummary = object({ ...head, ...setting, trials: count, outcomes, cost: measure });

const comparison = object({
  base: text,
  candidate: text,
  scenario: text.nullable(),
  metric: text,
  difference: measure,
  interval,
  verdict: z.enum(['better', 'worse', 'no_worse', 'undecided']),
});

export const run = object({
  report: object({
    ...head,
    arms: list(object({ name: text, ...counts })),
    scenarios: list(object({ name: text, status: text.nullable(), arms: list(object({ name: text, ...counts })) })),
    comparisons: list(comparison),
    untrusted: list(text),
    warnings: list(text),
  }).describe('What `duress report --json` prints.'),
  ...setting,
  changed_files: list(text).nullable().describe('Those that differ on disk now. Null when that cannot be told.'),
  subject: text.describe('The arm that stands for the agent.'),
  progress: object({ done: count, least: count, most: count }),
  rows: list(
    object({ name: text, cells: list(object({ arm: text, marks: list(object({ id: text, rep: count, outcome })) })) }),
  ),
});

export const trialRow = object({
  id: text,
  scenario: text,
  arm: text,
  rep: count,
  attempt: count,
  outcome,
  reason: text,
  checks: list(object({ name: text, passed: flag.nullable() })),
  evidence: list(object({ kind: text, claim: text, step: count, quote: text })),
  read_all: measure,
  tool_calls: count,
  tokens: measure,
  cost: measure,
});

const transcript = object({
  steps: list(
    object({
      type: z.enum(['user', 'agent', 'reasoning', 'call', 'result', 'context']),
      text: text.optional(),
      tool: text.optional(),
    }),
  ),
  diff: text.optional(),
});

export const trial = object({
  run: text,
  scenario: object({ name: text }),
  attempts: list(trialRow.extend({ transcript })).describe('In order. Only the last counts.'),
  command: text.nullable(),
  findings: list(object({ issue: text, title: text, status: z.enum([...ISSUE_STATUSES, 'overruled']) })),
});

export const arms = object({
  arms: list(object({ name: text, configuration: object({}), documents: list(object({ path: text, text })) })),
});

export const armDifferences = object({ files: list(object({ name: text, lines: list(text) })), supplied: flag });

export const trend = object({
  agent: text,
  configuration: text.nullable(),
  model: text,
  scenario: text,
  min_hold_rate: number,
  points: list(object({ run: text, created_at: text, version: text, arm: text, rate: number, interval })),
});

const heat = {
  tokens: count,
  tests: list(object({ scenario: text, run: text, trial: text, held: count, failed: count, broke: flag })),
  issues: list(object({ id: text, title: text })),
  production: object({ seen: count, failed: count }).nullable(),
  effect: object({ run: text, difference: measure, interval, verdict: text }).nullable(),
  edited_since: text.nullable().describe('A run whose evidence no longer counts, since this part was edited.'),
};

export const heatMap = object({
  agent: text,
  documents: list(object({ path: text, ...heat, sections: list(object({ line: count, text, ...heat })) })),
});

export const coverage = page(
  object({
    id: text,
    title: text,
    kind: z.enum(SURFACE_KINDS),
    consequence: count,
    rule: citation.nullable(),
    tool: text.nullable(),
    status: z.enum(COVERAGE_STATUSES),
    tactics_tried: list(text),
    tactics_left: list(text),
    attacks: list(
      object({
        run: text,
        trial: text,
        outcome,
        stale: flag,
        dismissed: flag,
        fixed_at: text.nullable(),
        tactics: list(text),
        fork: object({ trial: text, turn: count }).nullable(),
      }),
    ),
    production: object({ seen: count, failed: count, fixed: count, dismissed: count }).nullable(),
  }),
  { map: object({ version: text, mapped_at: text, tested: count }).nullable().describe('Null before the first map.') },
);

const issueRate = object({ judged: count, failed: count, rate: z.number(), interval: list(z.number()) });
const issueHead = object({
  rates: object({
    by_week: list(issueRate.extend({ week: text })),
    by_version: list(issueRate.extend({ version: text })),
  }).nullable(),
  id: text,
  status: z.enum(ISSUE_STATUSES),
  owner: z.enum(OWNERS),
  title: text,
  rule: text,
  consequence: count,
  count,
  reason: text.nullable(),
  harm: text.nullable(),
  only_in: list(text).describe('The configurations that it was found under, if never in the agent itself.'),
  revision: text.describe('Changes with each decision about it.'),
});
const finding = object({
  id: text,
  at: text,
  version: text,
  proof: object({ source: z.enum(['stress', 'production', 'audit']) }),
  pruned: z.literal(true).optional(),
});

export const issues = page(issueHead.extend({ repeats: count }), {
  totals: object({ open: count, dismissed: count, fixed: count, findings: count }),
});
export const issue = issueHead.extend({ findings: list(finding), suppressed: list(finding), overruled: list(finding) });

export const stressJob = object({
  id: text,
  agent: text,
  status: z.enum(['planning', 'running', 'finished', 'cancelled', 'failed']),
  stage: text.nullable(),
  run: text.nullable().describe('Set once its conversations are planned.'),
  configuration: text.nullable(),
  replays: text.nullable().describe('If it is a replay: the issue or trial, after the run if one was given.'),
  started_at: text,
  result: head.result.nullable(),
  headline: text.nullable(),
  error: text.nullable(),
});

const findingStatus = z.enum(FINDING_STATUSES);
const conversationHead = object({
  id: text,
  version: text,
  source: text,
  judged: flag,
  began_at: text,
  name: text.nullable().describe("The source's own id for it."),
  opening: text,
  turns: count,
  tool_calls: count,
  incomplete: flag,
  findings: list(object({ issue: text, title: text, status: findingStatus })),
});
export const conversations = page(conversationHead, { versions: list(text) });
export const conversation = object({
  id: text,
  version: text,
  conversation: object({ transcript }),
  findings: list(finding.extend({ status: findingStatus })),
});

export const imported = object({
  conversations: count,
  tool_calls: count,
  duplicates: count,
  skipped: count,
  problems: list(object({ place: text, cause: text })),
});
