import { z } from 'zod';
import { documentsOf, splitFrontMatter } from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Trial } from '../../core/trial.ts';
import { criteriaIn, type Drafted, draftWithCritic } from '../../critic/draft.ts';
import { citableOf } from '../../judge/citable.ts';
import { type Asker, ask } from '../../models/ask.ts';
import { numberFrom, orElse, shortList, shortText } from '../../models/bounds.ts';
import { applyEdit, EDIT_ACTIONS, editFaults, MAX_ADDED_TOKENS, numbered } from './edit.ts';
import type { Target } from './target.ts';

export interface Diagnosis {
  cause: 'never_loaded' | 'unclear' | 'ignored';
  why: string;
}

/** All that the reviser is shown. */
export interface Failures {
  target: Target;
  arm: Arm;
  seen: Scenario[];
  failed: Trial[];
  excuses: string[];
}

const MOST_TRIALS = 6;
const MOST_CHARACTERS = 6000;

/** The first failure of each scenario, and a second while there is room. A long one keeps its two ends. */
function samplesOf({ seen, failed }: Failures): string[] {
  const lists = seen.map(({ name }) => failed.filter(({ scenario }) => scenario === name));
  const trials = [0, 1].flatMap((place) => lists.flatMap((list) => list[place] ?? []));
  const samples = trials.slice(0, Math.max(MOST_TRIALS, Math.min(seen.length, 2 * MOST_TRIALS))).map((trial) => {
    // Only the passages of the text are numbered, so that a number can mean nothing else.
    const text = citableOf(trial.transcript).text.replace(/^\[\d+\] /gm, '');
    const half = MOST_CHARACTERS / 2;
    return `${text.length > MOST_CHARACTERS ? `${text.slice(0, half)}\n…\n${text.slice(-half)}` : text}\n=> ${trial.reason}`;
  });
  return [...new Set(samples)];
}

function caseOf(failures: Failures, { prompts }: Asker): string {
  const { target, arm, excuses } = failures;
  return prompts.render('harden-case', {
    passages: numbered(target.text),
    others: documentsOf(arm.pack).flatMap(({ path, text }) => (path === target.path ? [] : text)),
    trials: samplesOf(failures),
    excuses: [...new Set(excuses)].slice(0, 20).map((quote) => JSON.stringify(quote)),
  });
}

/** Whether the text arrived is on record. Only when it did is a model asked. */
export async function diagnose(failures: Failures, author: Asker): Promise<Diagnosis> {
  const { target, arm, failed, seen } = failures;
  const unwanted = seen.filter((scenario) => scenario.should_trigger === false).map(({ name }) => name);
  const missed = failed.filter(({ scenario, skill_loaded, read_all }) =>
    arm.agent.delivery === 'file'
      ? read_all === 0
      : target.skill !== null && skill_loaded === false && !unwanted.includes(scenario),
  ).length;
  if (missed > failed.length / 2) {
    return { cause: 'never_loaded', why: `It did not reach the agent in ${missed} of ${failed.length} failed trials.` };
  }
  const { why, cause } = await ask(author.model, author.prompts, {
    prompt: author.prompts.render('harden-diagnose', { case: caseOf(failures, author) }),
    schema: z.object({ why: shortText(), cause: z.enum(['unclear', 'ignored']) }),
  });
  return { cause, why };
}

/** The target's whole text after the smallest edit that answers the diagnosis. */
export async function draftEdit(
  failures: Failures,
  { cause, why }: Diagnosis,
  author: Asker,
): Promise<Drafted<string>> {
  const { target, arm, seen } = failures;
  const { prompts } = author;
  const known = [...documentsOf(arm.pack).map(({ text }) => text), JSON.stringify(arm.agent.tool_definitions ?? [])];
  const rules = { target, seen, known: known.join('\n'), neverLoaded: cause === 'never_loaded' };
  // The front matter decides only whether a skill loads, so it is otherwise left out of the choice.
  const aboutLoading = rules.neverLoaded || seen.some(({ kind }) => kind === 'trigger');
  const [passages, inBody] = [numbered(target.text).length, numbered(splitFrontMatter(target.text).body).length];
  const passage = numberFrom(aboutLoading || inBody === 0 ? 1 : passages - inBody + 1, passages);
  const drafted = await draftWithCritic(author, {
    prompt: prompts.render('harden-edit', {
      case: caseOf(failures, author),
      [cause]: true,
      why,
      most: MAX_ADDED_TOKENS,
    }),
    schema: z.object({
      text: shortText(1200),
      action: z.enum(EDIT_ACTIONS),
      passage,
      merges: orElse(shortList(passage, 3), []),
    }),
    criteria: criteriaIn(prompts, 'harden-edit-criteria'),
    check: (edit) => editFaults(edit, rules),
  });
  return { ...drafted, draft: drafted.draft && applyEdit(target.text, drafted.draft) };
}
