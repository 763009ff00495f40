import { type CliType, endpointsOf, isCliType } from '../core/config.ts';
import type { EventSink } from '../core/events.ts';
import { keyVariablesOf, type Model, type ModelSpec, settingsOf } from '../core/model.ts';
import type { Plan } from '../core/plan.ts';
import { secretsIn } from '../core/redact.ts';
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
  if (helper === 'customer') return scenario.customer !== undefined && !scenario.customer.script;
  return (
    hasRubric(scenario) || scenario.checks.some(({ judge }) => judge) || (!!scenario.trap && !isMechanical(scenario))
  );
}

/** The helpers that the plan's trials will call. */
export function helpersOf(plan: Plan): [Helper, ModelSpec][] {
  return HELPERS.flatMap((helper): [Helper, ModelSpec][] => {
    const spec = plan[helper];
    const needed =
      (helper === 'judge' || !plan.supplied) && plan.cases.some(({ scenario }) => callsOn(helper, scenario));
    return spec && needed ? [[helper, spec]] : [];
  });
}

function headersOf({ arms }: Plan): [name: string, value: string][] {
  return arms.flatMap(({ agent }) => endpointsOf(agent)).flatMap(({ headers = {} }) => Object.entries(headers));
}

/** The keys that were typed into a header, in place of a variable. */
export function typedKeys(plan: Plan): string[] {
  return headersOf(plan).flatMap(([name, value]) =>
    /auth|key|token|secret|cookie/i.test(name) && !value.includes('$') ? (value.match(/\S{8,}$/) ?? []) : [],
  );
}

/** The values that must never be stored or printed. */
export function secretsOf(plan: Plan): string[] {
  const specs = [plan.judge, plan.customer, plan.author, ...plan.arms.map(({ agent }) => agent.model)];
  const keys = keyVariablesOf(specs);
  const inHeaders = Array.from(JSON.stringify(headersOf(plan)).matchAll(/\$\{?(\w+)/g), ([, name = '']) => name);
  return [...secretsIn(process.env, [...keys, ...inHeaders]), ...typedKeys(plan)];
}
