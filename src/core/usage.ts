/** What calls to a model used. A figure that was not measured is null. */
export interface Usage {
  /** All input tokens, the cached ones included. */
  input: number | null;
  output: number | null;
  cached: number | null;
  /** US dollars. */
  cost: number | null;
}

export const ROLES = ['agent', 'judge', 'customer', 'author'] as const;
export type Role = (typeof ROLES)[number];

/** Usage by role. A role that called nothing is absent. */
export type Spend = Partial<Record<Role, Usage>>;

export const UNMEASURED: Usage = { input: null, output: null, cached: null, cost: null };

function add(a: number | null, b: number | null): number | null {
  return a === null ? b : a + (b ?? 0);
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: add(a.input, b.input),
    output: add(a.output, b.output),
    cached: add(a.cached, b.cached),
    cost: add(a.cost, b.cost),
  };
}

/** Adds `more` into `spend`. */
export function charge(spend: Spend, more: Spend): void {
  for (const role of ROLES) {
    const usage = more[role];
    if (usage) spend[role] = addUsage(spend[role] ?? UNMEASURED, usage);
  }
}

export function tokensOf(usage: Usage | undefined): number | null {
  return usage ? add(usage.input, usage.output) : null;
}

/** The sum over roles. Its cost is null when a role used tokens at an unknown price. */
export function totalUsage(spend: Spend): Usage {
  const usages = Object.values(spend);
  const total = usages.reduce(addUsage, UNMEASURED);
  return usages.some((usage) => usage.cost === null && tokensOf(usage)) ? { ...total, cost: null } : total;
}

/** A limit on what a command may spend, over all roles. */
export interface Budget {
  dollars?: number;
  tokens?: number;
}

/** The share of the budget that is spent: 1 or more when it is gone, 0 when there is none. */
export function shareSpent(spend: Spend, { dollars, tokens }: Budget): number {
  const total = Object.values(spend).reduce(addUsage, UNMEASURED);
  return Math.max(dollars ? (total.cost ?? 0) / dollars : 0, tokens ? (tokensOf(total) ?? 0) / tokens : 0);
}
