import type { Trial } from '../core/trial.ts';
import type { StoredRun } from './stored-run.ts';
import { viewerPage } from './viewer-page.ts';
import { heatMap } from './views/heat.ts';
import { armViews, readRun, trialView } from './views/run.ts';

/** An answer of the API, under its path. No `<` is left in it, so no text can end the element. */
function answer(path: string[], value: unknown): string {
  const json = JSON.stringify(value).replaceAll('<', '\\u003c');
  return `<script type="application/json" id="/${path.map(encodeURIComponent).join('/')}">${json}</script>\n`;
}

/** The viewer and one run in a single file. It streams a trial at a time, and the page parses only those that it shows. */
export async function* html({ db, run, trials }: StoredRun): AsyncGenerator<string> {
  const { head, tail } = viewerPage(run.id);
  const read = await readRun(db, run);
  const at = ['runs', run.id];
  yield head;
  yield answer(at, read.view);
  yield answer([...at, 'arms'], { arms: armViews(run.plan) });
  yield answer([...at, 'instructions'], heatMap(run.agent, read.subject.pack, [read]));
  let attempts: Trial[] = [];
  const flush = (): string => (attempts[0] ? answer([...at, 'trials', attempts[0].id], trialView(run, attempts)) : '');
  for await (const trial of trials()) {
    if (trial.id !== attempts[0]?.id) {
      yield flush();
      attempts = [];
    }
    attempts.push(trial);
  }
  yield flush() + tail;
}
