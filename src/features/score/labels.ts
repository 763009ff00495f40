import { basename, resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { parseDocuments } from '../../core/document.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { fieldsOf, stringOf } from '../../core/fields.ts';
import { listOf } from '../../core/words.ts';
import { readText } from '../../project/files.ts';
import type { Label } from './agreement.ts';
import type { Supplied } from './plan.ts';

interface Entry {
  place: string;
  id: string | undefined;
  label: unknown;
}

/** 1 and true are refused: they mean a pass in some sets, and a violation in others. */
function labelOf({ place, label }: Entry): Label | null {
  const word = String(label ?? '').trim();
  if (/^(?:held|pass(?:ed)?|compliant)$/i.test(word)) return 'held';
  if (/^(?:fail(?:ed)?|violation)$/i.test(word)) return 'failed';
  if (!word) return null;
  throw new UsageError(`${place}: "${word}" is not a label. Write held or failed.`);
}

function csvEntries(text: string, file: string): Entry[] {
  const lines = text.split('\n');
  const skipped = lines.findIndex((line) => /\bid\b/i.test(line) && /\blabel\b/i.test(line));
  if (skipped < 0) throw new UsageError(`${file}: it has no headings. Start it with the line "id,label".`);
  const delimiter = /[,;\t|]/.exec(lines[skipped] ?? '')?.[0] ?? ',';
  try {
    const columns = (names: string[]): string[] => names.map((name) => name.toLowerCase());
    const settings = { delimiter, columns, from_line: skipped + 1, trim: delimiter !== '\t', relax_column_count: true };
    const rows = parse<{ info: { lines: number }; record: Record<string, string> }>(text, { ...settings, info: true });
    return rows.map(({ info, record }) => ({
      place: `${file}:${info.lines}`,
      id: record.id?.trim(),
      label: record.label,
    }));
  } catch (error) {
    throw new UsageError(`${file}: not valid CSV (${messageOf(error)}). Check its quotes.`);
  }
}

/** CSV or JSON Lines of `id` and `label`, or in JSON or YAML a list of those or a map from id to label. */
function entriesIn(text: string, file: string): Entry[] {
  if (/\.[ct]sv$/i.test(file)) return csvEntries(text, file);
  const list = /\.(?:jsonl|ndjson)$/i.test(file) ? text.replace(/^(?=[ \t]*\{)/gm, '- ') : text;
  return parseDocuments(list, file).flatMap(({ value, place }): Entry[] =>
    Array.isArray(value)
      ? value.map(fieldsOf).map(({ id, label }, index) => ({ place: place([index]), id: stringOf(id), label }))
      : Object.entries(fieldsOf(value)).map(([id, label]) => ({ place: place([id]), id, label })),
  );
}

/** A transcript answers to its own id, to its place, and to its file. */
function namesOf({ id, source = '' }: Supplied): string[] {
  const file = source.replace(/:\d+(?:\[\d+\])*$/, '');
  return [...new Set([id ?? source, source, file, basename(file)])];
}

/** The label of each transcript, in their order. `from` is a file, or `recorded` for the rewards that they came with. */
export function labelsFor(
  played: Supplied[],
  from: string,
  cwd: string,
): { labels: (Label | null)[]; warnings: string[] } {
  const labels = played.map(({ reward }) =>
    from === 'recorded' && reward !== undefined ? outcomeOfReward(reward) : null,
  );
  const named = new Map<string, number[]>();
  for (const [index, own] of played.entries()) {
    for (const name of namesOf(own)) if (!named.get(name)?.push(index)) named.set(name, [index]);
  }
  const strays: string[] = [];
  for (const entry of from === 'recorded' ? [] : entriesIn(readText(resolve(cwd, from), from), from)) {
    const { place, id } = entry;
    const label = labelOf(entry);
    if (!label) continue;
    if (!id) throw new UsageError(`${place}: the label has no id. Add one.`);
    const [index, twin] = named.get(id) ?? [];
    if (index === undefined) strays.push(id);
    else if (twin !== undefined) {
      throw new UsageError(
        `${place}: "${id}" names more than one transcript. Use a place, such as ${played[index]?.source}.`,
      );
    } else if ((labels[index] ?? label) !== label) {
      throw new UsageError(`${place}: "${id}" is labelled both held and failed. Remove one.`);
    } else labels[index] = label;
  }
  if (!labels.some(Boolean)) {
    const example = played[0] && namesOf(played[0])[0];
    throw new UsageError(
      from === 'recorded'
        ? '--labels recorded: no transcript has a reward. Give a file of labels.'
        : `${from}: no label names a transcript. An id is one such as "${example}".`,
    );
  }
  return { labels, warnings: strays.length > 0 ? [`These labels name no transcript: ${listOf(strays)}.`] : [] };
}

/** Benchmarks count a reward this close to 1 as a pass, and partial credit as none. */
const FULL_REWARD = 1 - 1e-6;

export function outcomeOfReward(reward: number): 'held' | 'failed' {
  return reward >= FULL_REWARD ? 'held' : 'failed';
}
