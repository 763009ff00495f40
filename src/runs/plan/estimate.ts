import { type AgentSpec, isCodingAgent } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { type ModelSpec, type Price, settingsOf } from '../../core/model.ts';
import { oncePer } from '../../core/once.ts';
import { documentsOf, estimateTokens, type Instruction, type Pack } from '../../core/pack.ts';
import { type Arm, type Case, type Plan, sizeOf } from '../../core/plan.ts';
import type { DryRun, Interval } from '../../core/report.ts';
import { turnsOf } from '../../core/scenario.ts';
import { costOf, priceOf, reportsCost } from '../../models/prices.ts';
import { callsOn, cliOf, helpersOf } from '../roles.ts';

/** Rough sizes in tokens. They only inform a dry run: a budget is held on measured use. */
const GUESS = { reply: 250, helperPrompt: 700, cliPrompt: 15_000, roundsWithTools: 3, roundsOfCli: 8 };
const MAKERS: Record<string, string> = { 'claude-code': 'anthropic', codex: 'openai', 'gemini-cli': 'google' };

function priceFor(type: string, model: ModelSpec | undefined): Price | null {
  return model ? (priceOf(model) ?? priceOf(`${MAKERS[type]}/${settingsOf(model).name}`)) : null;
}

/** Who is paid for a role. Claude Code reports its own cost, so it needs no price. */
interface Payee {
  label: string;
  price: Price | null;
  reportsCost: boolean;
}

function agentPayee({ type, model }: AgentSpec): Payee {
  const name = model && settingsOf(model).name;
  const label = type === 'model' ? (name ?? type) : [type, name].filter(Boolean).join(' ');
  return {
    label,
    price: priceFor(type, model),
    reportsCost: type === 'claude-code' || (type === 'model' && !!model && reportsCost(model)),
  };
}

function helperPayee(spec: ModelSpec): Payee {
  const cli = cliOf(spec);
  const price = cli ? priceFor(cli.type, cli.model) : priceOf(spec);
  return { label: settingsOf(spec).name, price, reportsCost: cli ? cli.type === 'claude-code' : reportsCost(spec) };
}

/** A budget in dollars could not be held over a model whose price is unknown. `more` are called outside the trials. */
export function requirePrices(plan: Plan, more: ModelSpec[] = []): void {
  if (!plan.budget.dollars) return;
  const agents = plan.supplied ? [] : plan.arms.map(({ agent }) => agentPayee(agent));
  requirePaid([...agents, ...[...helpersOf(plan).map(([, spec]) => spec), ...more].map(helperPayee)]);
}

export function requireHelperPrices(specs: ModelSpec[]): void {
  requirePaid(specs.map(helperPayee));
}

function requirePaid(payees: Payee[]): void {
  const unpriced = payees.find(({ price, reportsCost }) => !price && !reportsCost);
  if (!unpriced) return;
  throw new UsageError(
    `--budget needs known prices, and that of "${unpriced.label}" is not. Use --token-budget, or give the model ` +
      'in duress.yaml a "price: { input: 3, output: 15 }", in dollars for a million tokens.',
  );
}

const textTokens = oncePer(({ text }: Instruction) => estimateTokens(text));

export const packTokens = oncePer((pack: Pack) => documentsOf(pack).reduce((sum, own) => sum + textTokens(own), 0));

export function trialEstimate(
  plan: Plan,
  { scenario }: Case,
  { agent, pack }: Arm,
): { tokens: number; cost: number | null } {
  const cli = isCodingAgent(agent.type);
  const turns = turnsOf(scenario);
  const calls = turns * (cli ? GUESS.roundsOfCli : agent.tool_definitions ? GUESS.roundsWithTools : 1);
  const said = estimateTokens(JSON.stringify(scenario)) + calls * GUESS.reply;
  const tools = estimateTokens(JSON.stringify(agent.tool_definitions ?? ''));
  const context = packTokens(pack) + tools + (cli ? GUESS.cliPrompt : 0) + said / 2;
  const parts = helpersOf(plan)
    .filter(([role]) => callsOn(role, scenario))
    .map(([role, spec]) => ({
      ...helperPayee(spec),
      calls: role === 'judge' ? 1 : turns,
      input: GUESS.helperPrompt + said,
    }));
  if (!plan.supplied) parts.push({ ...agentPayee(agent), calls, input: context });
  const costs = parts.map((p) =>
    costOf({ input: p.calls * p.input, output: p.calls * GUESS.reply, cached: 0 }, p.price),
  );
  return {
    tokens: parts.reduce((sum, part) => sum + part.calls * (part.input + GUESS.reply), 0),
    cost: costs.reduce((sum, cost) => (sum === null || cost === null ? null : sum + cost), 0),
  };
}

/** The plan, with what it might cost if nothing is known of this agent. */
export function dryRunOf(plan: Plan): DryRun {
  const cells = plan.cases.flatMap((planned) =>
    plan.arms
      .filter(({ name }) => planned.arms.includes(name))
      .map((arm) => {
        const supplied = planned.counts?.[arm.name];
        return {
          ...trialEstimate(plan, planned, arm),
          least: supplied ?? planned.first,
          most: supplied ?? planned.last,
        };
      }),
  );
  const total = (measure: 'tokens' | 'cost'): Interval =>
    cells.reduce<Interval>(([a, b], c) => [a + c.least * (c[measure] ?? 0), b + c.most * (c[measure] ?? 0)], [0, 0]);
  const { least, most } = sizeOf(plan);
  return {
    format: 1,
    dry_run: true,
    kind: plan.kind,
    arms: plan.arms.map(({ name, pack, agent }) => ({
      name,
      pack: pack.hash,
      agent: plan.supplied ? 'supplied transcripts' : agentPayee(agent).label,
      pack_tokens: packTokens(pack),
    })),
    scenarios: plan.cases.map((c) => ({ name: c.scenario.name, arms: c.arms, min_reps: c.first, max_reps: c.last })),
    trials: [least, most],
    tokens: total('tokens').map(Math.round) as Interval,
    cost: cells.some(({ cost }) => cost === null) ? null : total('cost'),
    stored_trials: 0,
    likely_trials: null,
    minutes: null,
    warnings: plan.warnings,
  };
}
