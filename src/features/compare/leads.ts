import { oncePer } from '../../core/once.ts';
import { documentsOf, type Instruction, namesOf, type Pack, type Skill } from '../../core/pack.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Past } from '../../runs/comparison/past.ts';
import { proseOf, skillsReadBy } from '../../runs/comparison/reach.ts';

const textsIn = oncePer((pack: Pack) => new Set(documentsOf(pack).map(({ text }) => text)));
const mentionsIn = oncePer(({ skills }: Pack) =>
  oncePer((document: Instruction) =>
    skills.filter((skill) => namesOf(skill).some((name) => proseOf(document).has(name))),
  ),
);

/**
 * The names of the skills that a scenario may be led to, though no stored trial shows it: those that a text which it
 * has not yet been played with mentions, and those that they mention in turn.
 */
export function leadsFrom(scenario: Scenario, pack: Pack, past: Past | undefined): Set<string> {
  const offered = [...(past?.offered ?? [])];
  const untried = [...pack.instructions, ...skillsReadBy(scenario, pack, past)].filter(
    ({ text }) => !offered.some((own) => textsIn(own).has(text)),
  );
  const led = new Set<Skill>(untried.flatMap(mentionsIn(pack)));
  for (const skill of led) for (const next of mentionsIn(pack)(skill)) led.add(next);
  return new Set([...led].map(({ name }) => name));
}
