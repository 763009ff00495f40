import type { LlamaModel, LlamaText, Token } from 'node-llama-cpp';

const printable = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
const ALL_BYTES = Array.from({ length: 256 }, (_, byte) => byte);

/** A byte-level vocabulary spells each byte that does not print with a character from U+0100 on. */
const UNPRINTABLE = ALL_BYTES.filter((byte) => !printable(byte));

/**
 * The prompt's tokens. Split in one piece, as in training, a message's last token can join the template's next.
 * A message that spells a special token is split apart from the template, so that it stays text.
 */
export function tokensOf(model: LlamaModel, prompt: LlamaText): Token[] {
  const [whole, apart] = [model.tokenize(prompt.toString(), true), prompt.tokenize(model.tokenizer)];
  const specials = (tokens: Token[]): string => tokens.filter((token) => model.isSpecialToken(token)).join();
  return specials(whole) === specials(apart) ? whole : apart;
}

/**
 * Exactly what the model wrote, with its special tokens, which may be the tags of a thought. For many byte-level
 * vocabularies llama.cpp drops a space before punctuation, and would turn `git add .` into `git add.`.
 */
export function textOf(model: LlamaModel, tokens: Token[]): string {
  const vocabulary = model.fileInfo.metadata.tokenizer.ggml;
  if (vocabulary.model !== 'gpt2') return model.detokenize(tokens, true);
  const pieces = tokens.map((token) => {
    const spelling = vocabulary.tokens[token] ?? '';
    if (!model.getTokenAttributes(token).normal) return Buffer.from(spelling);
    const codes = Array.from(spelling, (character) => character.charCodeAt(0));
    return Buffer.from(codes.map((code) => UNPRINTABLE[code - 256] ?? code));
  });
  return Buffer.concat(pieces).toString();
}
