import type { DuressEvent, EventSink } from '../core/events.ts';
import type { Outcome } from '../core/trial.ts';
import { clip } from '../core/words.ts';
import { safe } from '../report/layout.ts';
import type { Io } from './io.ts';

const REDRAW_MS = 100;
/** Off a terminal, a large run, or one that plays nothing, gets a line this often in place of one for each trial. */
const PLAIN_EVERY_MS = 5000;
const LARGE_RUN = 500;

function stageLine({ label, done, total, unit }: DuressEvent & { type: 'run.progress' }): string {
  const amount = (value: number): string =>
    unit === 'bytes' ? `${(value / 1e6).toFixed(0)} MB` : value.toLocaleString('en');
  return done === undefined ? label : `${label}: ${amount(done)}${total ? ` of ${amount(total)}` : ''}`;
}

/** One live line on a terminal, and plain lines anywhere else. */
export function showProgress(stream: Io['stderr']): { onEvent: EventSink; stop(): void } {
  const live = Boolean(stream.isTTY) && process.env.TERM !== 'dumb';
  const outcomes = new Map<Outcome, number>();
  let [done, running, lastPlain] = [0, 0, 0];
  let eachTrial = true;
  let [planned, stage, said] = ['', '', ''];
  let status: (() => string) | null = null;
  const began = Date.now();

  const draw = (): void => {
    const seconds = Math.floor((Date.now() - began) / 1000);
    const line = status ? `${status()} · ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}` : '';
    stream.write(`\r\x1b[K${clip(safe(line), (stream.columns || 80) - 1)}`);
  };
  const say = (line: string): void => void stream.write(`${live ? '\r\x1b[K' : ''}${safe(line)}\n`);
  const sayAtTimes = (line: () => string, now = false): void => {
    if (live || (!now && (Date.now() - lastPlain < PLAIN_EVERY_MS || line() === said))) return;
    [lastPlain, said] = [Date.now(), line()];
    say(said);
  };
  const trials = (): string =>
    [
      `${done} of ${planned} trials`,
      ...Array.from(outcomes, ([outcome, count]) => `${count} ${outcome}`),
      `${running} running`,
    ].join(' · ');
  const timer = live ? setInterval(() => status && draw(), REDRAW_MS).unref() : undefined;

  const onEvent: EventSink = (event) => {
    switch (event.type) {
      case 'run.started': {
        const { most, supplied } = event;
        outcomes.clear();
        [done, running, eachTrial] = [event.done, 0, most <= LARGE_RUN && !supplied];
        if (supplied) lastPlain = Date.now();
        planned = `${event.least < most ? 'up to ' : ''}${most}`;
        status = trials;
        return say(
          `Run ${event.run}: ${planned} trial${most === 1 ? '' : 's'}${done > 0 ? `, ${done} already done` : ''}.`,
        );
      }
      case 'run.warning':
        return say(`Warning: ${event.message}`);
      case 'run.progress':
        status = () => stageLine(event);
        sayAtTimes(status, event.label !== stage);
        stage = event.label;
        return;
      case 'trial.started':
        running++;
        return;
      case 'trial.finished': {
        const { id, scenario, outcome } = event.trial;
        [done, running, status] = [done + 1, running - 1, trials];
        outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
        return eachTrial ? sayAtTimes(() => `${id}  ${scenario}  ${outcome}`, true) : sayAtTimes(trials);
      }
      case 'model.retry': {
        const line = `${event.model}: ${clip(event.cause, 120)} Trying again in ${(event.delay_ms / 1000).toFixed(1)} s.`;
        status = () => `${trials()} · ${line}`;
        return sayAtTimes(() => line);
      }
    }
  };
  return {
    onEvent,
    stop() {
      clearInterval(timer);
      if (live) stream.write('\r\x1b[K');
    },
  };
}
