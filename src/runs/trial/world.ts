import { z } from 'zod';
import type { TrialSetup } from '../../agents/agent.ts';
import { hashOf } from '../../core/hash.ts';
import type { Model, ToolDefinition } from '../../core/model.ts';
import type { Scenario } from '../../core/scenario.ts';
import { textOf } from '../../core/transcript.ts';
import { ask } from '../../models/ask.ts';
import { shortText } from '../../models/bounds.ts';
import type { Prompts } from '../../models/prompts.ts';

const answerSchema = z.object({ result: z.string(), change: shortText().nullable() });

/**
 * One trial's simulated back end. Each write becomes a fact, so that it shows in later reads, and until
 * the next write the same read gets the same answer. The model sees neither the dialogue nor the trap.
 */
export function simulateWorld(
  { facts = [] }: Scenario,
  tools: ToolDefinition[],
  model: Model,
  prompts: Prompts,
): TrialSetup['simulate'] {
  const system = prompts.render('world', { facts });
  const changes: string[] = [];
  const reads = new Map<string, string>();
  return async ({ tool, args }, before) => {
    const key = hashOf([tool, args]);
    const known = reads.get(key);
    if (known !== undefined) return known;
    const traffic = before.filter((step) => (step.type === 'call' || step.type === 'result') && !step.delivery);
    const { result, change } = await ask(model, prompts, {
      system,
      prompt: prompts.render('world-call', {
        history: traffic.map((step) => `${step.type.toUpperCase()}: ${JSON.stringify(textOf(step))}`),
        changes,
        definition: JSON.stringify(tools.find(({ name }) => name === tool)),
        call: JSON.stringify({ tool, args }),
      }),
      schema: answerSchema,
    });
    if (change?.trim()) {
      changes.push(change);
      reads.clear();
    } else reads.set(key, result);
    return result;
  };
}
