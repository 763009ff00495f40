import { z } from 'zod';
import { messageOf, ProviderError, UsageError } from '../../core/errors.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { ModelSpec } from '../../core/model.ts';
import type { Skill } from '../../core/pack.ts';
import type { ScenarioInput } from '../../core/scenario.ts';
import type { Spend } from '../../core/usage.ts';
import { type Author, criteriaIn, type Drafted, draftWithCritic } from '../../critic/draft.ts';
import { PermissionDeniedError, withinAllowance } from '../../critic/permission.ts';
import { inRole } from '../../models/ask.ts';
import { createPrompts } from '../../models/prompts.ts';
import type { Project } from '../../project/project.ts';
import type { RunOptions } from '../../runs/plan/plan.ts';
import { openHelper } from '../../runs/roles.ts';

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
async function draftScenario(author: Author, skill: Skill, earlier: string[]): Promise<Drafted<ScenarioInput>> {
  const complete = ({ name, ...rest }: z.infer<typeof draftSchema>): ScenarioInput => ({
    name,
    skill_under_test: skill.name,
    ...rest,
  });
  const drafted = await draftWithCritic(author, {
    prompt: author.prompts.render('init-draft', { skill: skill.text, earlier }),
    schema: draftSchema,
    criteria: criteriaIn(author.prompts, 'init-criteria'),
    check: (draft) => faultsOf(complete(draft), skill, earlier),
  });
  return { ...drafted, draft: drafted.draft && complete(drafted.draft) };
}

interface Order extends Pick<RunOptions, 'tokenBudget' | 'onEvent' | 'signal'> {
  author: ModelSpec;
  project: Project;
  skill: Skill;
  count?: number;
  /** The requests of the scenarios that the skill has. */
  earlier: string[];
  /** These two are added to. */
  usage: Spend;
  warnings: string[];
}

/** Scenarios for a skill, each with the comments for its file. It ends early when the author fails or the budget is spent. */
export async function* drafts(order: Order): AsyncGenerator<{ draft: ScenarioInput; comments: string[] }> {
  const { project, skill, usage, warnings, count = 3, onEvent: emit = () => {} } = order;
  const prompts = createPrompts(project.prompts);
  const model = await openHelper(order.author, { dir: project.dir, emit, prompts });
  const author: Author = {
    model: inRole(model, 'author', usage, order.signal),
    prompts,
    permissionChecker: withinAllowance({ spend: usage, budget: { tokens: order.tokenBudget } }),
    emit,
  };
  const earlier = [...order.earlier];
  try {
    for (let done = 0; done < count; done++) {
      emit({ type: 'run.progress', label: `Drafting scenarios for ${skill.name}`, done, total: count });
      const { draft, issues } = await draftScenario(author, skill, earlier.slice(-EARLIER_SHOWN));
      if (!draft) {
        warnings.push(`A draft was discarded: ${issues.join(' ')}`);
        continue;
      }
      earlier.push(draft.task_prompt ?? '');
      const doubts = issues.map((issue) => `The critic's doubt: ${issue.replace(/\s+/g, ' ')}`);
      yield { draft, comments: ['Drafted by a model. Read it before you rely on it.', ...doubts] };
    }
  } catch (error) {
    if (!(error instanceof PermissionDeniedError || error instanceof ProviderError)) throw error;
    warnings.push(`Drafting stopped early. ${error.message}`);
  } finally {
    await model.close?.();
  }
}
