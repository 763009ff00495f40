import { findPattern } from '../../core/pattern.ts';
import { type Scenario, turnsOf } from '../../core/scenario.ts';
import { lastUserStep, type Transcript } from '../../core/transcript.ts';
import { type Casting, createCustomer, improvise, type User } from './customer.ts';
import { openingMessage } from './opening.ts';

/** The agent's last words to the user, and any question that it put through a tool on the way. */
function lastReply(transcript: Transcript): string {
  const steps = transcript.steps.slice(lastUserStep(transcript) + 1).filter(({ subagent }) => !subagent);
  const said = steps.filter((step) => step.type === 'agent');
  return said.flatMap((step) => (step.question || step === said.at(-1) ? step.text : [])).join('\n');
}

/** Whoever talks to the agent: a customer, or a user who opens with the task and may go on to answer. */
export function createUser(scenario: Scenario, casting: Casting): User {
  if (scenario.customer) return createCustomer(scenario, casting);
  const { rep, seed, prompts } = casting;
  const { replies = [], persona } = scenario.user ?? {};
  const unused = [...replies];
  const part = { name: scenario.name, prompt: 'user-turn', turns: turnsOf(scenario) };
  const improvised = persona ? improvise({ ...part, system: prompts.render('user', { persona }) }, casting) : undefined;
  return async (transcript, turn) => {
    if (turn === 1) return openingMessage(scenario, rep, seed, prompts);
    const reply = lastReply(transcript);
    const at = unused.findIndex(({ when }) => !when || findPattern(when, reply));
    return (at < 0 ? await improvised?.(transcript, turn) : unused.splice(at, 1)[0]?.say) ?? null;
  };
}
