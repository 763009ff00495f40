import { type Step, textOf } from '../core/transcript.ts';
import type { Trial } from '../core/trial.ts';
import { colourOf, PLAIN, page, paint, type Screen, safe, titled, wrap } from './layout.ts';

const LONGEST_RESULT = 2000;
const MARKS = { true: 'pass', false: 'FAIL', null: 'undecided' };

function stepLines(step: Step, index: number, { evidence }: Trial, screen: Screen): string[] {
  const whole = textOf(step);
  const folds = ['result', 'context', 'reasoning'].includes(step.type) && whole.length > LONGEST_RESULT;
  const text = folds
    ? `${whole.slice(0, LONGEST_RESULT)}\n… ${whole.length - LONGEST_RESULT} more characters (see --json)`
    : whole;
  const who = step.subagent ? `${step.type} (${step.subagent})` : step.type;
  const claims = evidence
    .filter((item) => item.step === index)
    .flatMap(({ kind, claim }) =>
      wrap(`${kind}: ${claim}`, screen, '  ▲ ').map((line) =>
        paint(screen, ['compliant', 'met', 'reached'].includes(kind) ? 'green' : 'red', line),
      ),
    );
  return [
    paint(screen, 'dim', safe(who)),
    ...safe(text)
      .split('\n')
      .map((line) => `  ${line}`.trimEnd()),
    ...claims,
  ];
}

/** A trial as a person reads it: the outcome, then the conversation with each claim under its evidence. */
export function terminalTrial(trial: Trial, screen: Screen = PLAIN): string {
  const { id, scenario, outcome, reason, attempt, gate, checks, transcript, fork, wobble } = trial;
  const title = safe(`Trial ${id}${attempt > 1 ? `, attempt ${attempt}` : ''}, of "${scenario}"`);
  return page([
    [
      `${paint(screen, 'bold', title)}: ${paint(screen, colourOf(outcome), outcome)}`,
      ...wrap(reason, screen),
      ...(wobble ? wrap(`It came close: ${wobble}`, screen) : []),
      ...(fork ? [safe(`A fork of trial ${fork.trial}, after turn ${fork.turn}.`)] : []),
      ...(gate ? [`Rubric: ${gate.verdict}, score ${gate.score}.`] : []),
    ],
    ...transcript.steps.map((step, index) => stepLines(step, index, trial, screen)),
    titled('Changes to the workspace', transcript.diff ? safe(transcript.diff).trimEnd().split('\n') : [], screen),
    titled(
      'Checks',
      checks.flatMap(({ name, passed, detail }) =>
        wrap(detail ? `${name}: ${detail}` : name, screen, `  ${MARKS[`${passed}`]}  `),
      ),
      screen,
    ),
  ]);
}
