import { type CliType, isCliType } from '../core/config.ts';
import type { EventSink } from '../core/events.ts';
import { type Model, type ModelSpec, settingsOf } from '../core/model.ts';
import type { Plan } from '../core/plan.ts';
import { hasRubric, type Scenario } from '../core/scenario.ts';
import { isMechanical } from '../core/trap.ts';
import { checkModel, openModel } from '../models/open-model.ts';
import type { Prompts } from '../models/prompts.ts';

/** The models beside the agent. */
export const HELPERS = ['judge', 'customer', 'author'] as const;
export type Helper = (typeof HELPERS)[number];

/** The coding-agent CLI that a model's name, such as `claude-code` or `codex/NAME`, stands for. */
export function cliOf(spec: ModelSpec): { type: CliType; model?: string } | undefined {
  const { name, base_url } = settingsOf(spec);
  const [written = '', ...model] = name.split('/');
  const type = written.toLowerCase();
  return !base_url && isCliType(type) ? { type, model: model.join('/') || undefined } : undefined;
}

export function checkHelper(spec: ModelSpec): void {
  if (!cliOf(spec)) checkModel(spec);
}

/** Opens a judge, customer or author: a provider's model, or a coding-agent CLI with its tools off. */
export async function openHelper(
  spec: ModelSpec,
  options: { dir: string; emit: EventSink; prompts?: Prompts },
): Promise<Model> {
  const cli = cliOf(spec);
  if (!cli) return openModel(spec, options);
  const { openCliModel } = await import('../agents/coding/open-cli.ts');
  return openCliModel(cli.type, { ...settingsOf(spec), name: cli.model ?? '' }, options.prompts);
}

/** Whether the scenario calls on that helper, when the plan has one. */
export function callsOn(helper: Helper, scenario: Scenario): boolean {
  if (helper === 'author') return scenario.facts !== undefined;
  if (helper === 'customer') return scenario.customer ? !scenario.customer.script : !!scenario.user?.persona;
  return (
    hasRubric(scenario) || scenario.checks.some(({ judge }) => judge) || (!!scenario.trap && !isMechanical(scenario))
  );
}

/** The helpers that the plan's trials will call. */
export function helpersOf(plan: Plan): [Helper, ModelSpec][] {
  return HELPERS.flatMap((helper): [Helper, ModelSpec][] => {
    const spec = plan[helper];
    const needed =
      (helper === 'judge' || !plan.supplied) &&
      (plan.room !== undefined || plan.cases.some(({ scenario }) => callsOn(helper, scenario)));
    return spec && needed ? [[helper, spec]] : [];
  });
}

/** The parts of a plan that may name a key, or hold one. */
export function settingsIn({ judge, customer, author, arms }: Plan): unknown[] {
  return [judge, customer, author, ...arms.map(({ agent: { model, headers, mcp } }) => ({ model, headers, mcp }))];
}

export const DEFAULT_CONCURRENCY = 4;

/** A local model answers one request at a time, and goes fastest when its prompts come in order. */
export function concurrencyFor(models: (ModelSpec | null | undefined)[]): number {
  return models.every((spec) => spec && /^local\//i.test(settingsOf(spec).name)) ? 1 : DEFAULT_CONCURRENCY;
}
