import { UsageError } from '../../core/errors.ts';
import { choice, inMemory, parseWith } from '../../core/schema.ts';
import { withTags } from '../../project/scenarios.ts';
import { resolveSkill, scenariosOfSkill } from '../../project/skills.ts';
import { agentSpecOf } from '../../runs/arms.ts';
import type { RunOptions } from '../../runs/context.ts';
import { ANY, type Feature } from '../../runs/feature.ts';
import { DEFAULT_MAX_REPS, makePlan, playable, repsOf } from '../../runs/plan/plan.ts';
import {
  concludeProof,
  PROVE_REPS,
  type ProofFacts,
  type ProofSettings,
  proofSettings,
  proveData,
} from '../../runs/proof.ts';
import { repsToHold } from '../../stats/hold.ts';
import { proveScenario } from '../../stats/prove.ts';

export interface ProveOptions extends RunOptions {
  /** Pass only when every scenario is proven. */
  require?: 'all-proven';
  /** Only scenarios with one of these tags. */
  tags?: string[];
}

const TRIGGER_REPS = 3;
/** Red before green: a fresh agent must fail without the skill, and hold with it. */
export const prove: Feature<ProveOptions & { skill: string }, ProofSettings, ProofFacts> = {
  settings: proofSettings,

  async plan({ project }, options) {
    const require = parseWith(choice(['all-proven']).optional(), inMemory(options.require, 'options.require'));
    const { skill, red, green } = resolveSkill(project, options.skill);
    const agent = await agentSpecOf(project);
    const { written, warnings } = playable(withTags(scenariosOfSkill(project, skill, green), options.tags), { agent });
    if (written.length === 0) throw new UsageError(warnings.join('\n'));
    const most = repsToHold(written.filter(({ scenario }) => scenario.kind !== 'trigger').length, DEFAULT_MAX_REPS);
    const cases = written.map((own) =>
      own.scenario.kind === 'trigger'
        ? { ...own, ...repsOf(own, { reps: options.reps ?? own.scenario.reps ?? TRIGGER_REPS }, 0), arms: ['green'] }
        : { ...own, ...repsOf(own, options, PROVE_REPS, most) },
    );
    const arms = [
      { name: 'red', agent, pack: red },
      { name: 'green', agent, pack: green },
    ];
    const settings = { skill: skill.name, require, gapReps: options.maxReps ?? DEFAULT_MAX_REPS };
    return { plan: makePlan(project, options, { kind: 'prove', arms, cases, warnings, settings }) };
  },

  reps(planned, { plan, ledger }) {
    const compared = plan.cases.filter(({ scenario }) => scenario.kind !== 'trigger').length;
    const { decided, hold } = proveScenario(proveData(planned, ledger), compared);
    if (decided) return 0;
    return hold.more || (ledger.settled(planned) < (plan.settings.gapReps ?? planned.last) ? ANY : 0);
  },

  conclude: concludeProof,
};
