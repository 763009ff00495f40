import { messageOf } from '../core/errors.ts';
import { answerSteps } from './answer.ts';
import { type CsvLayout, csvLayout, csvRows } from './csv.ts';
import { isJsonLines, jsonLines, jsonValues, type RawRecord } from './json.ts';
import { streamedAnswer } from './stream.ts';
import { peek, textOf } from './text.ts';

const LINES_TO_TELL = 4;
const CHARACTERS_TO_TELL = 8 * 2 ** 20;
const JSON_START = /^\s*(?:\{\s*["}]|\[\s*(?:\{|\[\s*\{|\]\s*$))/;
const WRAPPED_MESSAGES = /^(?:(?:```|\/\/|#).*\n+)+[[{][\s\S]*"role"\s*:\s*"(?:assistant|agent)"/;
const STRUCTURED_NAME = /\.(?:json|jsonl|ndjson|csv|tsv)(?:\.gz)?$/i;

type Shape = CsvLayout | 'lines' | 'values' | 'text' | 'empty' | 'unknown';

/** What a file is, from the start of it. */
function shapeOf(start: string, name: string, plainText: boolean): Shape {
  const lines = start.split('\n').filter((line) => line.trim());
  const whole = lines.slice(0, start.length > CHARACTERS_TO_TELL ? -1 : undefined).slice(0, LINES_TO_TELL);
  const json = JSON_START.test(start);
  const layout = json ? undefined : csvLayout(start.slice(0, 2 ** 16));
  if (layout) return layout;
  if (isJsonLines(whole) && (json || !plainText || STRUCTURED_NAME.test(name))) return 'lines';
  if (json || (/^\s*[[{]/.test(start) && STRUCTURED_NAME.test(name))) return 'values';
  if (lines.length === 0) return 'empty';
  return plainText && !STRUCTURED_NAME.test(name) && !start.includes('\0') ? 'text' : 'unknown';
}

function whyUnknown(start: string): string {
  if (start.startsWith('PK\x03\x04')) return 'a spreadsheet or a zip file; export it as CSV, or unpack it';
  const headings = /^[\p{L}_ "]{1,30}(?:[,;\t][\p{L}\d_ "]{1,30}){1,11}(?=\r?\n)/u.exec(start)?.[0];
  const cause = 'not JSON, JSON Lines, or CSV with a role and a content column';
  return headings ? `${cause} (its headings are ${headings}); give it one row for each message` : cause;
}

/** One turn of the agent's, as text or as the event stream that it came in. */
function savedReply(text: string): RawRecord {
  if (WRAPPED_MESSAGES.test(text))
    return { line: 1, broken: 'it is a transcript in a code fence or under a comment; leave only the JSON' };
  const answer = streamedAnswer(text) ?? { reply: text };
  try {
    if (answer.error) return { line: 1, broken: String(answer.error) };
    return { line: 1, value: { steps: answerSteps(answer, []), cut: answer.cut } };
  } catch (error) {
    return { line: 1, broken: messageOf(error) };
  }
}

/** The records of a JSON, JSON Lines or CSV file. With `plainText`, any other text is one record. */
export async function* recordsIn(
  bytes: AsyncIterable<Uint8Array | string>,
  name: string,
  plainText: boolean,
): AsyncGenerator<RawRecord> {
  let size = 0;
  let breaks = 0;
  const { head, all } = await peek(textOf(bytes), (read) => {
    const chunk = read.at(-1) ?? '';
    size += chunk.length;
    breaks += chunk.match(/[^\n\r]\r?\n/g)?.length ?? 0;
    return size > CHARACTERS_TO_TELL || breaks > LINES_TO_TELL;
  });
  const start = head.join('');
  const shape = shapeOf(start, name, plainText);
  if (typeof shape === 'object') yield* csvRows(all, shape);
  else if (shape === 'lines') yield* jsonLines(all);
  else if (shape === 'values') yield* jsonValues(all);
  else if (shape === 'text') {
    let text = '';
    for await (const chunk of all) text += chunk;
    yield savedReply(text.replaceAll('\r\n', '\n').trim());
  } else {
    await all.next();
    await all.return(undefined);
    yield { line: 1, broken: shape === 'empty' ? 'the file is empty' : whyUnknown(start) };
  }
}
