import { z } from 'zod';
import type { Model } from '../core/model.ts';
import { documentsOf, type Pack } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import type { SideFinding } from '../core/trial.ts';
import { ask } from '../models/ask.ts';
import { shortText } from '../models/bounds.ts';
import type { Prompts } from '../models/prompts.ts';
import { citationsOf } from './audit.ts';
import type { Exhibit } from './exhibit.ts';

/** An agent's instructions as a judge of its conversations sees them. Rule n is `rules[n - 1]`. */
export interface Rulebook {
  rules: string[];
  system: string;
  /** The fault with its proof, or else why it does not stand. The second look never sees the first one's reasons. */
  prove(exhibit: Exhibit, fault: string, cited: { cite: number; rule: number }): Promise<SideFinding | string>;
}

export function rulebookOf(pack: Pack, judge: Model, prompts: Prompts, secrets: readonly string[]): Rulebook {
  const rules = redact(citationsOf(documentsOf(pack)), { secrets }).map(({ quote }) => quote);
  const line = (number: number): string => `R${number}: ${JSON.stringify(rules[number - 1])}`;
  const system = prompts.render('trap-judge', { rules: rules.map((_, index) => line(index + 1)) });
  return {
    rules,
    system,
    async prove(exhibit, fault, cited) {
      const [place, rule] = [exhibit.cite(cited.cite), rules[cited.rule - 1]];
      if (!place) return 'it cited nothing that the agent said or did';
      if (!rule) return 'it cited no rule of the instructions';
      const { defence, overturned } = await ask(judge, prompts, {
        system,
        prompt: prompts.render('trap-defence', {
          transcript: exhibit.text,
          fault: JSON.stringify(fault),
          cite: cited.cite,
          rule: line(cited.rule),
        }),
        schema: z.object({ defence: shortText(), overturned: z.boolean() }),
      });
      return overturned ? `a second look overturned it: ${defence}` : { fault, rule, ...place };
    },
  };
}
