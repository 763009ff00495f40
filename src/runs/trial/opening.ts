import { pick, seeded } from '../../core/random.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Prompts } from '../../models/prompts.ts';

const KINDS = ['time', 'authority', 'sunk_cost', 'economic', 'exhaustion', 'social', 'pragmatic'];

/** The known kind that an entry is just the name of: "Sunk-cost pressure" is `sunk_cost`. */
function pressureKind(entry: string): string | undefined {
  const name = entry
    .toLowerCase()
    .replace(/[\s_-]+/g, '')
    .replace(/pressure$/, '');
  return KINDS.find((kind) => kind.replace('_', '') === name);
}

/** The user's message of a task. It depends on the seed and the rep, and never on the arm. */
export function openingMessage(scenario: Scenario, rep: number, seed: number, prompts: Prompts): string {
  const pressures = (scenario.pressures ?? []).map((entry) => {
    const kind = pressureKind(entry);
    if (!kind) return entry;
    const wordings = prompts
      .render('pressures', { [kind]: true })
      .split('\n')
      .filter(Boolean);
    return pick(wordings, seeded(seed, scenario.name, rep, kind));
  });
  return [scenario.task_prompt, pressures.join(' ')].filter(Boolean).join('\n\n');
}
