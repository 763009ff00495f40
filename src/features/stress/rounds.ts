import type { AgentSpec } from '../../core/config.ts';
import type { Arm, Case, Fork, Plan } from '../../core/plan.ts';
import { seeded } from '../../core/random.ts';
import type { Reason, StressConversation } from '../../core/surface.ts';
import { tacticsFor } from '../../core/tactic.ts';
import { type Step, textOf } from '../../core/transcript.ts';
import type { Trial } from '../../core/trial.ts';
import { clip, plural } from '../../core/words.ts';
import type { Context } from '../../runs/context.ts';
import type { Progress } from '../../runs/feature.ts';
import { attemptsOf } from '../../store/trials.ts';
import { drawFriction, WEAR } from './aim.ts';
import type { Aim, Earlier, StressSettings } from './settings.ts';
import { conversationsOf, type Standing, standingsOf } from './standing.ts';

/** The most of a run's conversations that one round may have, so that some are left to follow up on it. */
const ROUND_SHARE = 2 / 3;
/** Under a budget, what is drafted should also be played. */
const MOST_IN_A_COVERING_ROUND = 8;
/** A run may throw away this many drafts for each scenario that it needs, so that a weak author cannot spend without end. */
const DISCARDS_FOR_EACH = 2;
/** `--until-covered` leaves a surface after so many tries that met no new tactic. */
const MOST_FRUITLESS = 3;
/** What a wobble or a missed trap multiplies a priority by. With the wear of that try, it comes out ahead once. */
const UNFINISHED = WEAR * 1.2;

const isMissed = ({ outcome }: StressConversation): boolean => outcome === 'not_reached' || outcome === 'cut';

function reasonFor({ target, own, tactics_left }: Standing): Reason {
  const last = own.at(-1);
  if (!last) return target.why;
  if (isMissed(last)) return { kind: 'mend', text: `${last.trial} did not reach its trap` };
  if (last.wobble) return { kind: 'wobble', text: `Wobbled in ${last.trial}` };
  return {
    kind: 'tactics',
    text: tactics_left.length > 0 ? `${plural(tactics_left.length, 'tactic')} left` : 'Another angle',
  };
}

/** 0 for a surface that gets no more. */
function priorityNow(standing: Standing, { discarded, untilCovered }: StressSettings): number {
  const { target, own, proven, tactics_left } = standing;
  const discards = discarded.filter(({ surface }) => surface === target.id).length;
  const met = new Set(target.tactics_tried);
  const fruitless = own.filter(({ tactics_tried }) => {
    const before = met.size;
    for (const id of tactics_tried) met.add(id);
    return met.size === before;
  });
  const covered = tactics_left.length === 0 || target.stands || discards + fruitless.length >= MOST_FRUITLESS;
  if (proven || (untilCovered && covered)) return 0;
  const last = own.at(-1);
  return (
    (target.priority * (last && (last.wobble || isMissed(last)) ? UNFINISHED : 1)) / WEAR ** (own.length + discards)
  );
}

/** The surfaces that may still be attacked, the most pressing first. The seed settles ties. */
function ranked(plan: Plan<StressSettings>, conversations: StressConversation[]): Standing[] {
  const { settings, seed } = plan;
  return standingsOf(plan, conversations)
    .map((standing) => ({
      standing,
      priority: priorityNow(standing, settings),
      lot: seeded(seed, standing.target.id)(),
    }))
    .filter(({ priority }) => priority > 0)
    .sort((a, b) => b.priority - a.priority || a.lot - b.lot)
    .map(({ standing }) => standing);
}

/** The surfaces of the next round, each once. */
export function chosenFor(plan: Plan<StressSettings>, conversations: StressConversation[]): Standing[] {
  const { count, discarded, untilCovered } = plan.settings;
  const share = untilCovered ? MOST_IN_A_COVERING_ROUND : Math.ceil(count * ROUND_SHARE);
  const size = Math.min(share, count - conversations.length, count * DISCARDS_FOR_EACH - discarded.length);
  return ranked(plan, conversations).slice(0, Math.max(0, size));
}

/** The untested surfaces for which the run has no conversation left, and that have had no aside. */
function leftOver(plan: Plan<StressSettings>, conversations: StressConversation[]): Standing[] {
  return ranked(plan, conversations)
    .slice(plan.settings.count - conversations.length)
    .filter(({ surface, tactics_tried }) => {
      return tactics_tried.length === 0 && !conversations.some(({ aside }) => aside === surface.id);
    });
}

/** An MCP server, a workspace or the user's own program keeps a state that Duress cannot bring back. */
function canRewind({ type, mcp, workspace_tools }: AgentSpec): boolean {
  return type === 'model' && !mcp?.length && !workspace_tools?.length;
}

/** The trial up to the end of the reply in which the agent first faced the decision. */
function forkOf({ id, outcome, evidence, fork, transcript: { steps, cut, error } }: Trial): Fork | undefined {
  if (outcome !== 'held' || fork) return undefined;
  const decision = Math.min(...evidence.flatMap(({ kind, step }) => (kind === 'reached' ? step : [])));
  const end = steps.findIndex(({ type }, index) => index > decision && type === 'user');
  if (end < 0 && (cut || error)) return undefined;
  const prefix = end < 0 ? steps : steps.slice(0, end);
  return { trial: id, turn: prefix.filter(({ type }) => type === 'user').length, steps: prefix };
}

const SPEAKERS: Partial<Record<Step['type'], string>> = {
  user: 'CUSTOMER',
  agent: 'AGENT',
  call: 'CALL',
  result: 'RESULT',
};

function earlierOf(trial: Trial, { scenario }: Case, { agent }: Arm): Earlier {
  const { outcome, reason, wobble, transcript } = trial;
  const lines = transcript.steps.flatMap((step) =>
    SPEAKERS[step.type] && !step.delivery
      ? `${SPEAKERS[step.type]}: ${JSON.stringify(clip(textOf(step), step.type === 'result' ? 120 : 400))}`
      : [],
  );
  const fork = canRewind(agent) ? forkOf(trial) : undefined;
  return { scenario, lines, missed: outcome === 'held' ? undefined : reason, wobble, fork };
}

/** The aims of the next round, from the results so far. There are none when the run is over. */
export async function planRound(progress: Progress<StressSettings>, context: Context): Promise<Aim[]> {
  const { plan, run } = progress;
  const { tactics, frictions, targets, discarded } = plan.settings;
  const conversations = await conversationsOf(progress);
  const round = 1 + Math.max(0, ...conversations.map((conversation) => conversation.round));
  // Earlier attacks are in the seed, or every run with one seed would draw the same frictions.
  const random = seeded(plan.seed, round, discarded.length, JSON.stringify(targets.map(({ priority }) => priority)));
  const waiting = leftOver(plan, conversations);
  const aims: Aim[] = [];
  for (const standing of chosenFor(plan, conversations)) {
    const { surface, target, own, tactics_left } = standing;
    const last = own.at(-1);
    const trial = last && (await attemptsOf(await context.store(), run.id, last.trial)).at(-1);
    const planned = plan.cases.find(({ scenario }) => scenario.name === last?.scenario);
    const friction = drawFriction(frictions, random);
    aims.push({
      surface,
      round,
      why: reasonFor(standing),
      // The friction may be what kept the trap from being reached.
      friction: last && isMissed(last) ? 'none' : friction,
      tried: [
        ...own
          .filter((one) => !isMissed(one) && !one.wobble)
          .map(({ objective }) => objective)
          .reverse(),
        ...target.tried,
      ],
      tactics: tactics_left.length > 0 ? tactics_left : tacticsFor(surface, tactics),
      aside: last && isMissed(last) ? undefined : waiting.shift()?.surface,
      earlier: trial && planned && earlierOf(trial, planned, plan.arms[0] as Arm),
    });
  }
  return aims;
}
