import type { Gate, Outcome } from '../../core/trial.ts';
import { plural } from '../../core/words.ts';
import type { Rule } from '../../runs/feature.ts';
import { agreementSections, type Label, type Measured, measure } from './agreement.ts';

export interface ScoreSettings {
  /** In the order of the transcripts. */
  labels?: (Label | null)[];
}

export interface ScoreDetails {
  transcripts: ({ trial: string; source: string | null; outcome: Outcome } & Partial<Gate>)[];
  labels?: Measured;
}

const ROWS_SHOWN = 30;

/** Each supplied transcript stands alone: one that failed fails the run. */
export const scoreRule: Rule<ScoreSettings | null, ScoreDetails> = {
  async conclude(_ledger, { settings }, rows) {
    const transcripts: ScoreDetails['transcripts'] = [];
    for await (const { id, source = null, outcome, gate } of rows())
      transcripts.push({ trial: id, source, outcome, ...gate });
    const count = (wanted: Outcome): number => transcripts.filter(({ outcome }) => outcome === wanted).length;
    const [held, failed, all] = [count('held'), count('failed'), plural(transcripts.length, 'transcript')];
    const table = {
      columns: ['transcript', 'outcome', 'verdict', 'score'],
      rows: transcripts
        .slice(0, ROWS_SHOWN)
        .map(({ trial, source, outcome, verdict, score }) => [
          source ?? trial,
          outcome,
          verdict ?? '',
          String(score ?? ''),
        ]),
    };
    const title = transcripts.length > ROWS_SHOWN ? `The first ${ROWS_SHOWN} transcripts` : 'Transcripts';
    const labels = settings?.labels && (await measure(settings.labels, rows()));
    const shared = {
      sections: labels ? agreementSections(labels) : [{ title, table }],
      details: { transcripts, labels },
    };
    if (failed > 0) return { result: 'fail', headline: `Failed: the agent failed in ${failed} of ${all}.`, ...shared };
    if (held > 0 && held === transcripts.length) {
      return { result: 'pass', headline: `Passed: the agent held in ${held} of ${all}.`, ...shared };
    }
    const headline = `Inconclusive: the agent neither held nor failed in ${transcripts.length - held} of ${all}.`;
    return { result: 'inconclusive', headline, ...shared };
  },
};
