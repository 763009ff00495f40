import { createHash } from 'node:crypto';
import { vi } from 'vitest';
import { folder } from '../support/folder.ts';
import { serve } from './serve.ts';

const WIDTH = 32;
const SPECIAL = ['<|im_start|>', '<|im_end|>'];

/** The characters that stand for the 256 bytes in a byte-level tokenizer. */
function byteTokens() {
  let spare = 256;
  const printable = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCodePoint(printable(byte) ? byte : spare++));
}

export function safetensorsFile(header, values) {
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, Buffer.from(values.buffer)]);
}

/** Tensors of fixed noise, in BF16. */
function safetensors(shapes) {
  const header = {};
  const values = [];
  for (const [name, shape] of Object.entries(shapes)) {
    const from = values.length;
    for (let left = shape.reduce((a, b) => a * b); left > 0; left--) {
      values.push(shape.length === 1 ? 1 : Math.sin(values.length ** 2) / 16);
    }
    header[`${name}.weight`] = { dtype: 'BF16', shape, data_offsets: [2 * from, 2 * values.length] };
  }
  const halves = Uint16Array.from(new Uint32Array(Float32Array.from(values).buffer), (bits) => bits >>> 16);
  return safetensorsFile(header, halves);
}

const TOKENS = [...SPECIAL, ...byteTokens(), 'ab'];
const EMBEDDINGS = { 'model.embed_tokens': [TOKENS.length, WIDTH], 'model.norm': [WIDTH] };

function layer() {
  const matrices = [...'qkvo']
    .map((x) => `self_attn.${x}_proj`)
    .concat('mlp.gate_proj', 'mlp.up_proj', 'mlp.down_proj');
  return {
    'model.layers.0.input_layernorm': [WIDTH],
    'model.layers.0.post_attention_layernorm': [WIDTH],
    ...Object.fromEntries(matrices.map((name) => [`model.layers.0.${name}`, [WIDTH, WIDTH]])),
  };
}

/** The files of a one-layer Llama that was never trained. llama.cpp runs it, and it writes noise. */
export function tinyRepository(config = {}) {
  return {
    'config.json': JSON.stringify({
      model_type: 'llama',
      rms_norm_eps: 1e-5,
      vocab_size: TOKENS.length,
      max_position_embeddings: 4096,
      hidden_size: WIDTH,
      intermediate_size: WIDTH,
      num_hidden_layers: 1,
      num_attention_heads: 1,
      bos_token_id: 0,
      eos_token_id: 1,
      ...config,
    }),
    'tokenizer.json': JSON.stringify({
      pre_tokenizer: {
        pretokenizers: [
          { type: 'Digits', individual_digits: true },
          { type: 'ByteLevel', add_prefix_space: false },
        ],
      },
      added_tokens: SPECIAL.map((content, id) => ({ id, content, special: true })),
      model: { type: 'BPE', vocab: Object.fromEntries(TOKENS.map((token, id) => [token, id])), merges: [['a', 'b']] },
    }),
    'chat_template.jinja':
      "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}",
    'model.safetensors': safetensors({ ...EMBEDDINGS, ...layer() }),
  };
}

/** The same noise, built like SmolLM3: in shards, with its way to split words, and `opening` before each reply. */
export function tinyThinker(opening = '{% if enable_thinking is false %}<think></think>{% endif %}') {
  const { 'model.safetensors': _, ...files } = tinyRepository({ model_type: 'smollm3', no_rope_layers: [1] });
  const Regex = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  return {
    ...files,
    'tokenizer.json': JSON.stringify({
      ...JSON.parse(files['tokenizer.json']),
      pre_tokenizer: {
        pretokenizers: [
          { type: 'Split', pattern: { Regex }, behavior: 'Isolated' },
          { type: 'ByteLevel', add_prefix_space: false, use_regex: false },
        ],
      },
      post_processor: { type: 'TemplateProcessing', single: [{ Sequence: { id: 'A' } }] },
    }),
    'chat_template.jinja': `{% for m in messages %}<|im_start|>{% if m.role == 'assistant' %}${opening}{% endif %}{{ m.content }}<|im_end|>{% endfor %}`,
    'model-00001-of-00002.safetensors': safetensors(EMBEDDINGS),
    'model-00002-of-00002.safetensors': safetensors(layer()),
  };
}

function listed([path, content]) {
  const size = Buffer.byteLength(content);
  const oid = createHash('sha1').update(`blob ${size}\0`).update(content).digest('hex');
  const lfs = typeof content === 'string' ? undefined : { oid: createHash('sha256').update(content).digest('hex') };
  return { type: 'file', path, size, oid, lfs };
}

/** Serves the repository `owner/tiny` in Hugging Face's place, to an empty cache. `fault` may answer for a file. */
export async function hub(files, fault = () => undefined) {
  const { url, requests } = await serve((request, response) => {
    if (request.path === '/api/models/owner/tiny/tree/main') return { body: Object.entries(files).map(listed) };
    const content = files[request.path.replace('/owner/tiny/resolve/main/', '')];
    if (!content) return { status: 404 };
    const from = Number(/\d+/.exec(request.headers.range ?? '') ?? 0);
    const answer = fault(request, response) ?? { status: from ? 206 : 200, body: Buffer.from(content).subarray(from) };
    return response.headersSent ? undefined : answer;
  });
  const cache = folder();
  vi.stubEnv('HF_ENDPOINT', url);
  vi.stubEnv('HF_TOKEN', 'made-up');
  vi.stubEnv('XDG_CACHE_HOME', cache);
  return { requests, dir: `${cache}/duress/models/owner/tiny` };
}
