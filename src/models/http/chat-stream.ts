import { createParser } from 'eventsource-parser';
import { type Fields, fieldsOf, isRecord, recordsOf } from '../../core/fields.ts';

/** These arrive in pieces. Any other field arrives whole, and may be repeated. */
const PIECES = ['content', 'refusal', 'reasoning', 'reasoning_content', 'arguments', 'text', 'summary'];

/** A piece goes on with the last item of its index, unless it has another id or type: some servers number all calls 0. */
function addItem(items: Fields[], piece: Fields): void {
  const last = items.findLast(({ index }) => index === piece.index);
  const differs = (key: string): boolean => Boolean(piece[key] && last?.[key] && piece[key] !== last[key]);
  const secondCall = piece.index === undefined && !piece.id && fieldsOf(piece.function).name;
  if (!last || differs('id') || differs('type') || secondCall) items.push(piece);
  else add(last, piece);
}

function add(whole: Fields, delta: Fields): void {
  for (const [key, piece] of Object.entries(delta)) {
    const known = whole[key];
    if (piece === null || key === '__proto__') continue;
    if (Array.isArray(piece)) {
      const items: Fields[] = Array.isArray(known) ? known : [];
      for (const item of recordsOf(piece)) addItem(items, item);
      whole[key] = items;
    } else if (isRecord(piece) && isRecord(known)) add(known, piece);
    else if (typeof piece === 'string' && typeof known === 'string' && PIECES.includes(key)) whole[key] = known + piece;
    else whole[key] = piece === '' ? (known ?? piece) : piece;
  }
}

/** The chat completion that a stream of chunks adds up to. */
export function joinedChunks(body: string): Fields {
  const [whole, choice, message]: [Fields, Fields, Fields] = [{}, {}, {}];
  let done = false;
  const onEvent = ({ data }: { data: string }): void => {
    done ||= data === '[DONE]';
    if (data === '[DONE]' || !data) return;
    const { choices, model, usage, error } = fieldsOf(JSON.parse(data));
    const { delta, finish_reason } = recordsOf(choices)[0] ?? {};
    add(message, fieldsOf(delta));
    choice.finish_reason = finish_reason || choice.finish_reason;
    Object.assign(whole, model && { model }, usage && { usage }, error && { error });
  };
  createParser({ onEvent }).feed(`${body}\n\n`);
  if (!whole.error && !choice.finish_reason && !(done && Object.keys(message).length > 0)) {
    throw new SyntaxError('its stream broke off');
  }
  return { ...whole, choices: [{ ...choice, message }] };
}
