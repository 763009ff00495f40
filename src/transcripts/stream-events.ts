import { decoded, type Fields, fieldsOf, isRecord, recordsOf, stringOf } from '../core/fields.ts';
import { endingFor } from './answer.ts';
import { CALL, RESULT, reasoningIn } from './blocks.ts';
import { contentText } from './content.ts';
import { reasoningOf } from './messages.ts';

export interface StreamEvent {
  name?: string;
  data: string;
}

const WORDS = [
  'delta',
  'textDelta',
  'token',
  'chunk',
  'content',
  'text',
  'reply',
  'response',
  'answer',
  'output',
  'result',
  'final',
  'full_text',
  'full_response',
  'message',
  'data',
];
const SPEECH =
  /^(?:|message|data|assistant|answer|response|reply|output|(?:(?:text|content|message)[_.-]?)?(?:delta|chunk|token)?)$/;
const REASONING = /^(?:reasoning|thinking|thought)(?:[_.-](?:delta|content|chunk))?$/;
const END = /^(?:done|end|finish|final|complete|completed|stop|close|result|message_stop|message_end)$/;
/** What servers put in the event that ends a stream. */
const NO_WORDS = /^\W*(?:done|end|ok|true|null|eof|stop|success|(?:stream )?(?:ended|complete|finish|close)\w*)?\W*$/i;
const SILENT =
  /^(?:ping|keep-?alive|heartbeat|usage|metadata|source.*|data-.*|message-metadata|tool-approval-request|finish-step|content_block_stop|(?:(?:text|reasoning)-)?(?:start|end))$/;
const BESIDE =
  /^(?:type|event|role|index|seq|usage|cost|model|done|status|created\w*|timestamp|\w*(?:id|_count|_duration|reason))$/i;

/** Adds up the events of a stream, in the shapes of OpenAI, Anthropic, Gemini, Ollama and the AI SDK, or plain ones. */
export class Streamed {
  private readonly blocks: Fields[] = [];
  /** The calls that come in pieces, by their index or id. */
  private readonly calls = new Map<unknown, Fields>();
  /** Each piece of text, since some servers send the whole text so far each time. */
  private readonly pieces = new Map<Fields, string[]>();
  /** The rest of the events, to be searched for calls in shapes that are not known here. */
  private readonly others: unknown[] = [];
  private readonly facts: Fields = {};
  private usage: Fields = {};
  /** Whether the stream is of a kind that marks its end, and whether it has. */
  private marksEnd = false;
  private ended = false;

  take({ name = '', data }: StreamEvent): void {
    if (data.trim() === '[DONE]') return void this.end('done');
    const event = /^\s*\{\s*["'}]|^\s*\[\s*(?:\{|".*"\s*\]$)|^".*"$/.test(data) ? decodedEvent(data) : data;
    if (Array.isArray(event)) throw new Error('an event is a list');
    const fields = isRecord(event) ? event : { [name === 'error' ? 'error' : 'delta']: event };
    const type = stringOf(fields.type, fields.event, name) ?? '';
    const { usage, model } = { ...fieldsOf(fields.message ?? fields.response), ...fields } as Fields;
    this.usage = { ...this.usage, ...fieldsOf(usage) };
    if (typeof model === 'string') this.facts.model = model;
    if (fields.choices || fields.candidates) this.others.push({ ...fields, choices: undefined, candidates: undefined });
    if (fields.cut) this.facts.cut = fields.cut;
    if (/^(?:error|abort)$/.test(type) || name === 'error' || (fields.error && !/^tool/.test(type)))
      this.fail(fields.error ?? fields.errorText ?? fields.message ?? data);
    else if (Array.isArray(fields.choices)) this.chatChunk(fieldsOf(fields.choices.find((own) => !own?.index)));
    else if (Array.isArray(fields.candidates)) this.geminiChunk(fieldsOf(fields.candidates[0]));
    else if (type.startsWith('response.')) this.responsesEvent(type, fields);
    else if (!this.anthropicEvent(type, fields) && !this.sdkEvent(type, fields)) this.plainEvent(type, fields);
  }

  answer(): Fields {
    for (const [block, pieces] of this.pieces) {
      const grows = pieces.every(
        (piece, at) => at === 0 || (piece.startsWith(pieces[at - 1] ?? '') && piece !== pieces[0]),
      );
      block.text = grows && !this.marksEnd ? pieces.at(-1) : pieces.join('');
    }
    const unfinished = this.marksEnd && !this.ended && { error: 'its event stream was cut off before its end' };
    const messages = [{ role: 'assistant', content: this.blocks }];
    return { messages, events: this.others, usage: this.usage, ...unfinished, ...this.facts };
  }

  private write(type: 'text' | 'reasoning', text: unknown): void {
    if (text === undefined || text === null || text === '') return;
    if (typeof text === 'object') {
      for (const part of [text].flat().map(fieldsOf)) {
        if (part.thought === true || /thinking|reasoning/.test(String(part.type)))
          this.write('reasoning', reasoningIn(part));
        else if (typeof part.text === 'string') this.write(type, part.text);
        else this.blocks.push(part);
      }
      return;
    }
    const last = this.blocks.findLast((block) => block.type === type || !this.pieces.has(block));
    const pieces = last && this.pieces.get(last);
    if (pieces) pieces.push(String(text));
    else this.pieces.set(this.add({ type }), [String(text)]);
  }

  private add(block: Fields): Fields {
    this.blocks.push(block);
    return block;
  }

  /** The call with this key. Some servers give every call the same index, so a new id starts another. */
  private call(key: unknown, id?: unknown, name?: unknown): Fields {
    const known = this.calls.get(key);
    const another = id ? known?.id && known.id !== id : name && known?.name && isRecord(decoded(known.arguments));
    const call = known && !another ? known : this.add({ type: 'tool_call', arguments: '' });
    this.calls.set(key, call);
    if (id) call.id = id;
    if (name && name !== call.name) call.name = `${call.name ?? ''}${name}`;
    return call;
  }

  private extend(call: Fields, piece: unknown): void {
    if (isRecord(piece)) call.arguments = piece;
    else if (piece) call.arguments = `${typeof call.arguments === 'string' ? call.arguments : ''}${piece}`;
  }

  private end(reason: unknown): void {
    if (!reason) return;
    this.ended = true;
    const { cut, error } = endingFor(reason);
    if (cut) this.facts.cut = cut;
    if (error) this.fail(error);
  }

  private fail(error: unknown): void {
    this.facts.error ??= `its event stream ended in an error: ${contentText(fieldsOf(error).message ?? error)}`;
  }

  private chatChunk(choice: Fields): void {
    this.marksEnd = true;
    const { tool_calls, function_call, ...delta } = fieldsOf(choice.delta ?? choice.message);
    const calls = [...recordsOf(tool_calls), ...(function_call ? [{ function: function_call }] : [])] as Fields[];
    const text = delta.content || delta.refusal || choice.text;
    // A server that runs its own tools streams several messages.
    if (text || calls.length > 0) this.ended = false;
    this.write('reasoning', reasoningOf(delta));
    if (delta.role === 'tool') this.add({ ...delta, type: 'tool_result' });
    else this.write('text', text);
    for (const [at, call] of calls.entries()) {
      const { name, arguments: piece } = fieldsOf(call.function);
      if (call.function || !call.name) this.extend(this.call(call.index ?? at, call.id, name), piece);
      else this.add({ ...call, type: 'tool_call' });
    }
    this.others.push({ ...choice, delta, message: undefined });
    this.end(choice.finish_reason);
  }

  private geminiChunk(candidate: Fields): void {
    this.marksEnd = true;
    this.write('text', fieldsOf(candidate.content).parts);
    this.end(candidate.finishReason);
  }

  /** An item is told in pieces, then whole, and once more with the whole response. */
  private responsesEvent(type: string, event: Fields): void {
    this.marksEnd = true;
    const [item, response] = [fieldsOf(event.item), fieldsOf(event.response)];
    if (/^response\.(?:output_text|refusal)\.delta$/.test(type)) this.write('text', event.delta);
    else if (/^response\.reasoning\w*\.delta$/.test(type)) this.write('reasoning', event.delta);
    else if (type === 'response.function_call_arguments.delta')
      this.extend(this.call(event.item_id ?? event.output_index), event.delta);
    else if (item.type === 'message') {
      if (type.endsWith('.done')) this.whole(contentText(recordsOf(item.content).length > 0 ? item.content : ''));
    } else if (item.type && item.type !== 'reasoning') Object.assign(this.call(item.id ?? event.output_index), item);
    else if (type === 'response.failed') this.fail(response.error ?? type);
    else if (/^response\.(?:completed|incomplete)$/.test(type)) {
      this.facts.output = response.output;
      this.end(fieldsOf(response.incomplete_details).reason ?? type);
    }
  }

  private anthropicEvent(type: string, event: Fields): boolean {
    const [block, delta] = [fieldsOf(event.content_block), fieldsOf(event.delta)];
    if (type === 'message_start') {
      this.calls.clear();
      this.ended = false;
    } else if (type === 'content_block_start') {
      const { id, name, input } = block;
      if (CALL.test(String(block.type))) this.extend(this.call(event.index, id, name), input);
      else this.write('text', block);
    } else if (type === 'content_block_delta') {
      if (delta.partial_json !== undefined) this.extend(this.call(event.index), delta.partial_json);
      this.write('reasoning', delta.thinking);
      this.write('text', delta.text);
    } else if (type === 'message_delta' && isRecord(event.delta)) this.end(delta.stop_reason);
    else return false;
    this.marksEnd = true;
    return true;
  }

  private sdkEvent(type: string, event: Fields): boolean {
    const { toolCallId: id = event.id, toolName } = event;
    if (type === 'start-step' || type === 'text-start') this.marksEnd = true;
    else if (type === 'tool-input-start') this.call(id, id, toolName);
    else if (type === 'tool-input-delta')
      this.extend(this.call(id), event.inputTextDelta ?? event.argsTextDelta ?? event.delta);
    else if (/^tool-(?:input-(?:available|error)|call)$/.test(type) && id && toolName) {
      Object.assign(this.call(id, id), { arguments: '' }, event, { type: 'tool_call' });
    } else if (type.startsWith('tool-output-')) {
      if (!event.preliminary)
        this.add({ ...event, error: event.errorText, type: event.errorText ? 'tool-error' : 'tool-result' });
    } else return type === 'tool-input-end';
    return true;
  }

  private said(): string {
    return [...this.pieces].flatMap(([block, pieces]) => (block.type === 'text' ? pieces : [])).join('');
  }

  /** A text that may only repeat what came in pieces. */
  private whole(text: string): void {
    const said = this.said();
    if (!said.trim().endsWith(text.trim())) this.write('text', said ? `\n${text}` : text);
  }

  private plainEvent(type: string, event: Fields): void {
    const inner = [event.message, event.delta, event.data].find(isRecord);
    const { tool_calls, toolCalls, ...fields } = { ...event, ...inner } as Fields;
    const words = WORDS.map((key) => fields[key]).find((own) => own && own !== inner);
    const calls = [tool_calls ?? toolCalls ?? []].flat();
    if (CALL.test(type) || RESULT.test(type))
      return void this.add({ ...fields, data: undefined, event: undefined, type });
    this.others.push(fields);
    if (calls.length > 0 && END.test(type)) this.facts.tool_calls = calls;
    else for (const call of calls) this.add({ ...fieldsOf(call), type: 'tool_call' });
    if (END.test(type)) {
      if (words && !NO_WORDS.test(String(words))) this.whole(contentText(words));
      this.end(fields.finishReason ?? type);
    } else if (REASONING.test(type)) this.write('reasoning', words);
    else if (SPEECH.test(type)) {
      const unknown = Object.keys(fields).find(
        (key) => fields[key] && !BESIDE.test(key) && !WORDS.includes(key) && key !== 'context',
      );
      const thinks = reasoningOf(fields);
      if (unknown && !words && !thinks && !fields.cut)
        throw new Error(`an event has its content under "${unknown}", and not under "delta"`);
      this.write('reasoning', thinks);
      if (fields.done === true && ('reply' in fields || words === this.said())) this.whole(contentText(words));
      else if (fields.role !== 'user') this.write('text', words);
      if (fields.done === false) this.marksEnd = true;
      this.end(fields.done && (fields.done_reason ?? 'done'));
    } else if (!SILENT.test(type)) throw new Error(`an event is of the unknown type "${type}"`);
  }
}

function decodedEvent(data: string): unknown {
  try {
    return JSON.parse(data);
  } catch {
    if (data.startsWith('"')) return data;
    throw new Error(`an event is not valid JSON: ${data.slice(0, 60)}`);
  }
}
