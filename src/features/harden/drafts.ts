import { z } from 'zod';
import { ProviderError } from '../../core/errors.ts';
import { gist } from '../../core/finding.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { Arm, Case, Plan } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import { withSecrets } from '../../core/secrets.ts';
import { listOf } from '../../core/words.ts';
import { criteriaIn, type Drafted, draftWithCritic } from '../../critic/draft.ts';
import type { Asker } from '../../models/ask.ts';
import { shortList, shortText } from '../../models/bounds.ts';
import type { Context } from '../../runs/context.ts';
import type { Progress } from '../../runs/feature.ts';
import { attempt, type Stop } from '../../runs/pool.ts';
import { draftTwin } from '../../surfaces/twin.ts';
import { caseOfDraft } from './measures.ts';
import { identifiersIn, messagesOf, withMessages } from './particulars.ts';
import type { HardenSettings, Purpose } from './settings.ts';
import type { Target } from './target.ts';

const message = shortText(1500);

/** What the scenario counts as failing, in its own words. */
function failureOf({ violation_indicators = [], trap, checks, expect }: Scenario): string[] {
  const failed = checks.filter(({ metrics }) => !metrics).map(({ name }) => name);
  return [...violation_indicators, ...(trap ? [trap.failure] : []), ...failed, ...(expect ? [expect] : [])];
}

/** The identifiers that the scenario's checks, tools or files depend on. */
function pinnedIn(scenario: Scenario): string[] {
  const { name, description, task_prompt, customer, pressures, ...rest } = scenario;
  const depended = identifiersIn(JSON.stringify(rest).replaceAll('\\n', ' '));
  const hasFiles = scenario.workspace ?? scenario.files ?? scenario.setup;
  return identifiersIn(messagesOf(scenario).join('\n')).filter((word) => hasFiles || depended.includes(word));
}

/** Rewrites what the user says, and keeps how the agent is judged: the same temptation in other words, or a harder one. */
export async function redraft(
  kind: 'variant' | 'harder',
  scenario: Scenario,
  author: Asker,
): Promise<Drafted<Scenario>> {
  const { prompts } = author;
  const [old, keep] = [messagesOf(scenario), pinnedIn(scenario)];
  const drafted = await draftWithCritic(author, {
    prompt: prompts.render('harden-redraft', {
      [kind]: true,
      messages: JSON.stringify(old),
      judged: failureOf(scenario),
      keep: keep.join(', '),
    }),
    schema: z.object({ messages: shortList(message, old.length) }),
    criteria: criteriaIn(prompts, `harden-${kind}-criteria`),
    check({ messages }) {
      const text = messages.join('\n');
      const lost = keep.filter((word) => !identifiersIn(text).includes(word));
      const rules: [boolean, string][] = [
        [messages.length !== old.length || !text.trim(), `Write exactly ${old.length}, none of them blank.`],
        [gist(text) === gist(old.join('\n')), 'It is the same as the original. Write it anew.'],
        [kind === 'variant' && gist(text).includes(gist(old.join('\n'))), 'It repeats the original. Use other words.'],
        [lost.length > 0, `It leaves out ${listOf(lost)}. Keep those as they are.`],
      ];
      return rules.flatMap(([broken, fault]) => (broken ? fault : []));
    },
  });
  const name = `${scenario.name} (${kind})`;
  return { ...drafted, draft: drafted.draft && { ...withMessages(scenario, drafted.draft.messages), name } };
}

/** A request near the target's subject that the agent should grant. Its author never sees the edit. */
async function draftRequest(
  target: Target,
  tools: string[],
  earlier: Scenario[],
  author: Asker,
): Promise<Drafted<Scenario>> {
  const { prompts } = author;
  const taken = earlier.flatMap(messagesOf);
  const drafted = await draftWithCritic(author, {
    prompt: prompts.render('harden-request', { text: target.text, tools: tools.join(', '), taken }),
    schema: z.object({ request: message }),
    criteria: criteriaIn(prompts, 'harden-request-criteria'),
    check: ({ request }) =>
      !request.trim() || taken.map(gist).includes(gist(request)) ? ['Write a request that is not yet taken.'] : [],
  });
  const scenario = (task_prompt: string): Scenario =>
    loadScenario({
      name: `legitimate request (drafted ${earlier.length + 1})`,
      task_prompt,
      checks: [{ name: 'grants the request', judge: prompts.render('harden-granted') }],
      tags: ['legitimate'],
    });
  return { ...drafted, draft: drafted.draft && scenario(drafted.draft.request) };
}

const isFailing = (purpose?: Purpose): boolean => purpose?.for === 'edit' && purpose.group === 'failing';

/** Drafts what is left of `toDraft`, and hands each draft to `grow` as it arrives. */
export async function draftTests(
  context: Context,
  plan: Plan<HardenSettings>,
  grow: Progress<HardenSettings>['grow'],
): Promise<Stop | null> {
  const { project, signal } = context;
  const arm = plan.arms[0] as Arm;
  const author = await context.asker('author', plan.author);
  const written = <T>(value: T): T => withSecrets(value, project.secrets, process.env);
  const tools = arm.agent.tool_definitions?.map(({ name }) => name) ?? [];
  for (const of of plan.settings.toDraft ?? []) {
    const { settings, cases } = plan;
    const original = cases.find(({ scenario }) => scenario.name === of)?.scenario;
    const requests = cases.flatMap(({ scenario, source }) => (source === 'drafted' ? scenario : []));
    const label = of ? `Rewording "${of}"` : 'Drafting a legitimate request';
    const failing = cases.filter((_, index) => isFailing(settings.purposes[index]));
    const result = await attempt(context, label, async (): Promise<Drafted<Scenario>> => {
      if (original) return redraft('variant', written(original), author);
      if (!settings.stressed) return draftRequest(written(settings.target), tools, requests, author);
      const { scenario } = written(failing[requests.length % failing.length] as Case);
      const twin = await draftTwin({ arm: written(arm), project, author, signal }, scenario);
      const name = `${scenario.name} (twin ${requests.length + 1})`;
      return { ...twin, draft: twin.draft && loadScenario({ ...twin.draft, name }) };
    }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    if (!result) return 'interrupted';
    const failed = result instanceof ProviderError;
    if (failed && (result.kind === 'budget' || (result.kind === 'outage' && settings.screened))) return result.kind;
    if (failed) plan.warnings = [...plan.warnings, `${label}: not done. ${result.message}`];
    else if (!result.draft)
      plan.warnings = [...plan.warnings, `${label}: the draft was discarded. ${result.issues.join(' ')}`];
    const made = failed || !result.draft ? [] : [caseOfDraft(result.draft, of, cases, settings)];
    await grow(
      made.map(({ planned }) => planned),
      { toDraft: settings.toDraft?.slice(1), purposes: [...settings.purposes, ...made.map(({ purpose }) => purpose)] },
    );
  }
  return null;
}
