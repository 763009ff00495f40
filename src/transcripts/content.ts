import { fieldsOf, shallow } from '../core/fields.ts';

const MEDIA = /image|audio|video|document|file|blob|^uri$|search_result|tool_reference|resource|^inline_?data$/i;

/** Text, a list of content blocks or any other value, as text. */
export function contentText(content: unknown): string {
  if (typeof content === 'string') return content;
  if (content === undefined || content === null) return '';
  const texts = Array.isArray(content) ? content.map(blockText) : [];
  return texts.length > 0 && !texts.includes(undefined)
    ? texts.join('\n')
    : JSON.stringify(shallow(content, 'a message or a result'));
}

/** Undefined for a block that is neither text nor media. */
export function blockText(block: unknown): string | undefined {
  const fields = fieldsOf(block);
  const { type = 'text', text, content, refusal } = fields;
  const said = text ?? refusal ?? content;
  if (/^(?:\w+_)?text$|^refusal$/.test(String(type)) && typeof said === 'string') return said;
  // Gemini and Bedrock name a block by its key.
  const kinds = 'type' in fields ? [String(type)] : Object.keys(fields).filter((key) => fields[key]);
  const media = kinds.find((kind) => MEDIA.test(kind));
  return media && `[${media}]`;
}
