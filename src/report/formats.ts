import type { Screen } from './layout.ts';
import type { StoredRun } from './stored-run.ts';

/** Gives a run as text, a piece at a time. */
export type Format = (stored: StoredRun, screen: Screen) => AsyncIterable<string>;

/** Each loads its renderer when it is asked for, so that the command starts fast. */
export const FORMATS = {
  async *terminal({ report }, screen) {
    yield (await import('./terminal.ts')).terminalReport(report, screen);
  },
  async *json({ report }) {
    yield `${JSON.stringify(report, null, 2)}\n`;
  },
  async *jsonl({ rows }) {
    for await (const row of rows()) yield `${JSON.stringify(row)}\n`;
  },
  async *html(stored) {
    yield* (await import('./html.ts')).html(stored);
  },
  async *markdown({ report }) {
    yield (await import('./markdown.ts')).markdownReport(report);
  },
  async *junit({ report }) {
    yield (await import('./junit.ts')).junitReport(report);
  },
  async *csv({ rows }) {
    yield* (await import('./delimited.ts')).delimited(rows, ',');
  },
  async *tsv({ rows }) {
    yield* (await import('./delimited.ts')).delimited(rows, '\t');
  },
  async *atif({ run, report, trials }) {
    const { toAtif } = await import('../transcripts/to-atif.ts');
    for await (const { transcript, id, scenario, arm, rep, attempt, outcome, model, usage } of trials()) {
      const trajectory = toAtif(transcript, {
        id: `${run.id}.${id}.${attempt}`,
        agent: report.agent.name,
        version: report.agent.version,
        model: model ?? undefined,
        usage: usage.agent,
        extra: { scenario, arm, rep, outcome },
      });
      yield `${JSON.stringify(trajectory)}\n`;
    }
  },
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;
