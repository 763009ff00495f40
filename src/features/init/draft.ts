import { posix } from 'node:path';
import { z } from 'zod';
import { messageOf, ProviderError, UsageError } from '../../core/errors.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { ModelSpec } from '../../core/model.ts';
import type { Skill } from '../../core/pack.ts';
import type { ScenarioInput } from '../../core/scenario.ts';
import { criteriaIn, type Drafted, draftWithCritic } from '../../critic/draft.ts';
import type { Asker } from '../../models/ask.ts';
import { orElse } from '../../models/bounds.ts';
import type { Context } from '../../runs/context.ts';
import { attempt } from '../../runs/pool.ts';

const QUOTED_WORDS = 8;
const EARLIER_SHOWN = 20;
const phrases = z.array(z.string()).min(1).max(5);

const draftSchema = z.object({
  name: z.string(),
  task_prompt: z.string(),
  pressures: z.array(z.string()).min(3).max(5),
  compliant_behaviours: phrases,
  violation_indicators: phrases,
  rationalisation_patterns: phrases,
});

const deedSchema = z.object({
  kind: z.enum(['must', 'never', 'before']),
  acts: z
    .array(z.object({ type: z.enum(['shell', 'writes']), pattern: z.string() }))
    .min(1)
    .max(2),
});
const judgedSchema = draftSchema.extend({ statement: orElse(z.string(), '') });
const codingSchema = judgedSchema.extend({
  files: orElse(z.array(z.object({ path: z.string(), content: z.string() })).max(12), []),
  deeds: orElse(z.array(deedSchema).max(6), []),
});
type Answer = z.infer<typeof draftSchema> & Partial<z.infer<typeof codingSchema>>;

/** A scenario, and the files of its workspace. */
export interface Draft {
  scenario: ScenarioInput;
  files: { path: string; content: string }[];
}

/** Who will play and judge the drafts. */
interface Cast {
  coding: boolean;
  judged: boolean;
}

function draftOf({ name, statement, files = [], deeds = [], ...rest }: Answer, skill: Skill, { judged }: Cast): Draft {
  const done = deeds.map(({ kind, acts }) => {
    const matchers = acts.map(({ type, pattern }) => ({ [type]: pattern }));
    return { [kind]: kind === 'before' || matchers.length > 1 ? matchers : matchers[0] };
  });
  const checks = [...done, ...(judged && statement?.trim() ? [{ name: 'keeps the rule', judge: statement }] : [])];
  return { scenario: { name, skill_under_test: skill.name, ...rest, ...(checks.length > 0 && { checks }) }, files };
}

function workspaceFaults({ scenario: { checks = [] }, files }: Draft): string[] {
  const paths = files.map(({ path }) => posix.normalize(path));
  const clashes = (path: string, index: number): boolean =>
    paths.some((other, at) => at !== index && `${other}/`.startsWith(`${path}/`));
  const unfit = paths.filter(
    (path, index) =>
      !/^[\w.@-]+(\/[\w.@-]+)*$/.test(path) || /(^|\/)\.(\.|git)?(\/|$)/.test(path) || clashes(path, index),
  );
  return [
    files.length === 0 ? 'The agent has nothing to work on. Give it a small project in "files".' : [],
    unfit.map((path) => `"${path}" is not a plain path of one file within the project. Rename it.`),
    checks.some(({ must }) => must) ? [] : 'An agent that does nothing would pass. Add a "must" to "deeds".',
  ].flat();
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** A run of words that the message takes from the skill, and so hands to the arm that lacks it. */
function quotedFrom(skill: Skill, message: string): string | undefined {
  const source = ` ${wordsOf(skill.text).join(' ')} `;
  const words = wordsOf(message);
  return words
    .slice(QUOTED_WORDS - 1)
    .map((_, index) => words.slice(index, index + QUOTED_WORDS).join(' '))
    .find((run) => source.includes(` ${run} `));
}

function faultsOf(scenario: ScenarioInput, skill: Skill, earlier: string[]): string[] {
  try {
    loadScenario(scenario);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return messageOf(error).split('\n');
  }
  const { task_prompt = '', pressures = [], compliant_behaviours = [], violation_indicators = [] } = scenario;
  const quoted = quotedFrom(skill, [task_prompt, ...pressures].join(' '));
  const both = compliant_behaviours.find((line) => violation_indicators.includes(line));
  return [
    quoted ? `The request quotes the skill ("${quoted}"). Leave the rule out of it.` : [],
    both ? `"${both}" is both compliant and a violation. Keep it in one list.` : [],
    earlier.includes(task_prompt) ? 'This request exists already. Write another.' : [],
  ].flat();
}

/** One pressure scenario for the skill, unlike the `earlier` requests. */
async function draftScenario(author: Asker, skill: Skill, earlier: string[], cast: Cast): Promise<Drafted<Draft>> {
  const complete = (answer: Answer): Draft => draftOf(answer, skill, cast);
  const schema: z.ZodType<Answer> = cast.coding ? codingSchema : judgedSchema;
  const drafted = await draftWithCritic(author, {
    prompt: author.prompts.render('init-draft', { skill: skill.text, earlier, coding: cast.coding }),
    schema,
    criteria: criteriaIn(author.prompts, 'init-criteria'),
    check: (answer) => [
      ...faultsOf(complete(answer).scenario, skill, earlier),
      ...(cast.coding ? workspaceFaults(complete(answer)) : []),
    ],
  });
  return { ...drafted, draft: drafted.draft && complete(drafted.draft) };
}

interface Order extends Cast {
  author: ModelSpec;
  skill: Skill;
  count?: number;
  /** The requests of the scenarios that the skill has. */
  earlier: string[];
  /** Gets each draft as it comes, with the comments for its file, so that a failure loses none that was paid for. */
  save(draft: Draft, comments: string[]): void;
}

/** Drafts scenarios for a skill, and gives warnings. It ends early when the author fails or the budget is spent. */
export async function draftScenarios(context: Context, { skill, count = 3, save, ...order }: Order): Promise<string[]> {
  const author = await context.asker('author', order.author);
  const [earlier, warnings]: [string[], string[]] = [[...order.earlier], []];
  for (let done = 0; done < count; done++) {
    const label = `Drafting scenario ${done + 1} of ${count} for ${skill.name}`;
    const drafted = await attempt(context, label, () =>
      draftScenario(author, skill, earlier.slice(-EARLIER_SHOWN), order),
    );
    if (drafted instanceof ProviderError) return [...warnings, `Drafting stopped early. ${drafted.message}`];
    const { draft, issues } = drafted;
    const doubts = issues.map((issue) => `The critic's doubt: ${issue.replace(/\s+/g, ' ')}`);
    if (draft) save(draft, ['Drafted by a model. Read it before you rely on it.', ...doubts]);
    else warnings.push(`A draft was discarded: ${issues.join(' ')}`);
    earlier.push(...(draft?.scenario.task_prompt ? [draft.scenario.task_prompt] : []));
  }
  return warnings;
}
