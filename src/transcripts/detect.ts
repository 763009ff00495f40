import type { Fields } from '../core/fields.ts';
import { isRecord } from '../core/fields.ts';
import { frameworkResult } from './answer.ts';
import { atif } from './atif.ts';
import { chat } from './chat.ts';
import { claudeCode, codexExec, codexRollout } from './coding-agents.ts';
import { duress } from './duress.ts';
import type { Format } from './format.ts';
import type { RawRecord } from './json.ts';
import { langfuse } from './langfuse.ts';
import { isMessage } from './messages.ts';
import { otel } from './otel.ts';
import { conversationOf, rows } from './rows.ts';
import { tau2, tauBench } from './tau.ts';

/** The first that owns a record reads it, so the particular come before the general. */
const FORMATS: Format[] = [
  atif,
  frameworkResult,
  duress,
  tauBench,
  tau2,
  langfuse,
  otel,
  chat,
  claudeCode,
  codexRollout,
  codexExec,
  rows,
];
/** The keys under which exports and paged APIs keep a list of records. */
const LISTS = ['conversations', 'data', 'items', 'records', 'results', 'traces', 'spans', 'trials', 'samples'];
const DEEPEST_ENVELOPE = 4;

export interface Skipped {
  place: string;
  skipped: string;
}

/** A record in a known format. With a `key`, it is one part of a conversation. */
export interface Detected {
  place: string;
  format: Format;
  record: Fields;
  key?: string;
}

function unknown(value: unknown): string {
  const keys = isRecord(value) ? Object.keys(value).slice(0, 8).join(', ') : '';
  const found = keys
    ? `its keys are ${keys.slice(0, 200)}`
    : `it is ${Array.isArray(value) ? 'a list' : 'a bare value'}`;
  return `not a conversation in a known format (${found}); the simplest is {"messages": [{"role": …, "content": …}]}`;
}

/** Tells the format of each record of one file, and opens envelopes. */
export class Detector {
  private readonly name: string;
  private readonly lastKey = new Map<Format, string>();
  private log: Format | undefined;

  constructor(name: string) {
    this.name = name;
  }

  *take(raw: RawRecord): Generator<Detected | Skipped> {
    const place = `${this.name}:${raw.line}${raw.index === undefined ? '' : `[${raw.index}]`}`;
    if ('broken' in raw) yield { place, skipped: raw.broken };
    else yield* this.open(raw.value, place);
  }

  *open(value: unknown, place: string, depth = 0): Generator<Detected | Skipped> {
    const bare =
      Array.isArray(value) &&
      value.some((entry) => isRecord(entry) && rows.owns(entry)) &&
      !value.some((entry) => isMessage(entry) && conversationOf(entry));
    const record = bare ? { messages: value } : isRecord(value) ? value : {};
    const wrapped = FORMATS.reduce<unknown[] | undefined>((found, { unwrap }) => found ?? unwrap?.(record), undefined);
    const format = wrapped ? undefined : this.formatOf(record);
    if (format) {
      const key = this.keyOf(format, record);
      if (!format.idle?.(record)) yield { place, format, record, key };
      return;
    }
    const list = wrapped ?? [value, ...LISTS.map((key) => record[key])].find(Array.isArray);
    if (!list || depth >= DEEPEST_ENVELOPE) yield { place, skipped: unknown(value) };
    else for (const [index, entry] of list.entries()) yield* this.open(entry, `${place}[${index}]`, depth + 1);
  }

  private formatOf(record: Fields): Format | undefined {
    const format = FORMATS.find(({ owns }) => owns(record));
    if (format?.log) this.log = format;
    return format ?? (typeof record.type === 'string' ? this.log : undefined);
  }

  private keyOf(format: Format, record: Fields): string | undefined {
    if (!format.part) return undefined;
    const key = format.part(record) ?? this.lastKey.get(format) ?? '';
    this.lastKey.set(format, key);
    return `${FORMATS.indexOf(format)} ${key}`;
  }
}
