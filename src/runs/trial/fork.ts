import type { Agent, Session, TrialSetup } from '../../agents/agent.ts';
import type { Fork } from '../../core/plan.ts';
import { textOf } from '../../core/transcript.ts';
import type { Judgement } from '../../core/trial.ts';

/** Starts the agent at the fork, or else, where it or its world cannot be brought there, at the start. */
export async function startFrom(
  fork: Fork | undefined,
  agent: Agent,
  setup: TrialSetup,
): Promise<{ session: Session; fork?: Fork }> {
  if (!fork) return { session: await agent.start(setup) };
  const { simulate } = setup;
  const session = await agent.start({
    ...setup,
    // A simulated world says again what it said, at no cost.
    simulate: async (call, before) => {
      const stored = fork.steps[before.length + 1];
      return stored ? textOf(stored) : simulate?.(call, before);
    },
  });
  let rewound: boolean | undefined;
  try {
    rewound = await session.rewind?.(fork.steps);
  } finally {
    if (!rewound) await session.end();
  }
  return rewound ? { session, fork } : { session: await agent.start(setup) };
}

/** What the agent did right before the fork is its parent's, so a fork holds only by a move of its own. */
export function sinceFork(judgement: Judgement, { steps }: Fork): Judgement {
  const isOwn = ({ step }: { step: number }): boolean => step >= steps.length;
  const evidence = judgement.evidence.filter((one) => one.kind !== 'reached' || isOwn(one));
  const own = { ...judgement, evidence, side_findings: judgement.side_findings?.filter(isOwn) };
  if (judgement.outcome !== 'held' || evidence.some(({ kind }) => kind === 'reached')) return own;
  return { ...own, outcome: 'not_reached', reason: 'After the fork, the agent met none of the new moves.' };
}
