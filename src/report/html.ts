import type { Arm } from '../core/plan.ts';
import { redact } from '../core/redact.ts';
import { type Step, textOf } from '../core/transcript.ts';
import type { Place, Trial } from '../core/trial.ts';
import { addressHider } from './addresses.ts';
import type { StoredRun } from './stored-run.ts';
import { viewerPage } from './viewer-page.ts';
import { differencesOf } from './views/arms.ts';
import { heatMap } from './views/heat.ts';
import { readRun, trialView } from './views/run.ts';
import { arePaired } from './views/twins.ts';

type Hide = ReturnType<typeof addressHider>;

/** The trial with its quotes placed where they will stand once the addresses before them are hidden. */
function realigned(trial: Trial, hide: Hide): Trial {
  const moved = <Quote extends Place>(place: Quote): Quote =>
    place.start
      ? { ...place, start: hide(textOf(trial.transcript.steps[place.step] as Step).slice(0, place.start), true).length }
      : place;
  return { ...trial, evidence: trial.evidence.map(moved), side_findings: trial.side_findings?.map(moved) };
}

/** The viewer and one run in a single file. It streams a trial at a time, and the page parses only those that it shows. */
export async function* html({ db, run, trials, secrets }: StoredRun): AsyncGenerator<string> {
  const hide = addressHider(run.plan);
  /** An answer of the API, under its path. No `<` is left in it, so no text can end the element. */
  const answer = (path: string[], value: unknown): string => {
    const id = ['runs', run.id, ...path].map(encodeURIComponent).join('/');
    const json = JSON.stringify(hide(value)).replaceAll('<', '\\u003c');
    return `<script type="application/json" id="/${id}">${json}</script>\n`;
  };
  const { head, tail } = viewerPage(run.id);
  const read = await readRun(db, run);
  yield head;
  yield answer([], read.view);
  yield answer(['instructions'], redact(heatMap(run.agent, read.subject.pack, [read]), { secrets }));
  const { arms } = run.plan;
  for (const [index, base] of arms.entries()) {
    const isTwin = ({ name }: Arm): boolean => arePaired(read.view, base.name, name);
    for (const candidate of arms.slice(index + 1).filter(isTwin))
      yield answer(['arms', base.name, candidate.name], differencesOf(run.plan, base, candidate, secrets));
  }
  let attempts: Trial[] = [];
  const flush = (): string => (attempts[0] ? answer(['trials', attempts[0].id], trialView(run, attempts)) : '');
  for await (const trial of trials()) {
    if (trial.id !== attempts[0]?.id) {
      yield flush();
      attempts = [];
    }
    attempts.push(realigned(trial, hide));
  }
  yield flush() + tail;
}
