import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import { type Metadata, type Tensor, writeGguf } from './gguf.ts';
import { BLOCK, type Encoding, F32, Q4_0, Q8_0 } from './quantise.ts';
import { readSafetensors, type SourceTensor } from './safetensors.ts';

const count = z.int().positive();

/** These schemas admit only what the conversion is right for. */
const configSchema = z.object({
  model_type: z.enum(['llama', 'smollm3']),
  // llama.cpp leaves every fourth layer of SmolLM3 unrotated, whatever the file says.
  no_rope_layer_interval: z.literal(4).optional(),
  no_rope_layers: z
    .array(z.int())
    .refine((layers) => layers.every((rotated, layer) => rotated === Number(layer % 4 !== 3)))
    .nullish(),
  use_sliding_window: z.literal(false).optional(),
  hidden_act: z.literal('silu').optional(),
  rope_scaling: z.null().optional(),
  rope_parameters: z.object({ rope_type: z.literal('default'), rope_theta: z.number() }).nullish(),
  rope_theta: z.number().default(10_000),
  rms_norm_eps: z.number(),
  vocab_size: count,
  max_position_embeddings: count,
  hidden_size: count.multipleOf(BLOCK),
  intermediate_size: count.multipleOf(BLOCK),
  num_hidden_layers: count,
  num_attention_heads: count,
  num_key_value_heads: count.optional(),
  head_dim: count.nullish(),
  bos_token_id: z.int().nullish(),
  eos_token_id: z.int(),
});

const LLAMA_3_WORDS = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

const byteLevel = z.object({ type: z.literal('ByteLevel'), add_prefix_space: z.literal(false) });

/** How text is split into words, read as llama.cpp's name for it. */
const splitSchema = z.union([
  z
    .tuple([z.object({ type: z.literal('Digits'), individual_digits: z.literal(true) }), byteLevel])
    .transform(() => 'smollm'),
  z
    .tuple([
      z.object({ pattern: z.object({ Regex: z.literal(LLAMA_3_WORDS) }), behavior: z.literal('Isolated') }),
      byteLevel.extend({ use_regex: z.literal(false) }),
    ])
    .transform(() => 'llama-bpe'),
]);

/** A post-processor that adds no token to a text. */
const addsNothing = z.union([
  z.object({ type: z.literal('ByteLevel') }),
  z.object({ type: z.literal('TemplateProcessing'), single: z.tuple([z.object({ Sequence: z.object({}) })]) }),
]);

const tokenizerSchema = z.object({
  normalizer: z.null().optional(),
  pre_tokenizer: z.object({ pretokenizers: splitSchema }),
  post_processor: addsNothing.nullish(),
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })),
  model: z.object({
    type: z.literal('BPE'),
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(' '))])),
  }),
});

type Config = z.infer<typeof configSchema>;

const QUANTS: Record<string, { encoding: Encoding; fileType: number }> = {
  Q8_0: { encoding: Q8_0, fileType: 7 },
  Q4_0: { encoding: Q4_0, fileType: 2 },
};
const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5 };
const VALUES_AT_ONCE = 2 ** 20;

const TENSOR_NAMES: Record<string, string> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  lm_head: 'output',
  input_layernorm: 'attn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  post_attention_layernorm: 'ffn_norm',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

function refusal(repo: string, reason: string): UsageError {
  return new UsageError(
    `Cannot convert ${repo}: ${reason}. Only models built like SmolLM2 or SmolLM3 are converted. ` +
      `Use a GGUF build of the model, such as local/OWNER/${repo.split('/').at(-1)}-GGUF or local/./FILE.gguf.`,
  );
}

const headSizeOf = (config: Config): number => config.head_dim ?? config.hidden_size / config.num_attention_heads;

function modelMetadata(config: Config): Metadata {
  const family = config.model_type;
  return {
    'general.architecture': family,
    'general.quantization_version': 2,
    [`${family}.vocab_size`]: config.vocab_size,
    [`${family}.context_length`]: config.max_position_embeddings,
    [`${family}.embedding_length`]: config.hidden_size,
    [`${family}.feed_forward_length`]: config.intermediate_size,
    [`${family}.block_count`]: config.num_hidden_layers,
    [`${family}.attention.head_count`]: config.num_attention_heads,
    [`${family}.attention.head_count_kv`]: config.num_key_value_heads ?? config.num_attention_heads,
    [`${family}.attention.key_length`]: headSizeOf(config),
    [`${family}.attention.value_length`]: headSizeOf(config),
    [`${family}.attention.layer_norm_rms_epsilon`]: { float: config.rms_norm_eps },
    [`${family}.rope.dimension_count`]: headSizeOf(config),
    [`${family}.rope.freq_base`]: { float: config.rope_parameters?.rope_theta ?? config.rope_theta },
  };
}

function tokenizerMetadata(tokenizer: z.infer<typeof tokenizerSchema>, config: Config): Metadata {
  const { model, added_tokens, pre_tokenizer } = tokenizer;
  const tokens = Array.from({ length: config.vocab_size }, (_, id) => `[PAD${id}]`);
  const types = new Int32Array(tokens.length).fill(TOKEN_TYPE.unused);
  for (const [token, id] of Object.entries(model.vocab)) {
    tokens[id] = token;
    types[id] = TOKEN_TYPE.normal;
  }
  for (const { id, content, special } of added_tokens) {
    tokens[id] = content;
    types[id] = special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined;
  }
  return {
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': pre_tokenizer.pretokenizers,
    'tokenizer.ggml.tokens': tokens,
    'tokenizer.ggml.token_type': types,
    'tokenizer.ggml.merges': model.merges,
    'tokenizer.ggml.bos_token_id': config.bos_token_id ?? undefined,
    'tokenizer.ggml.eos_token_id': config.eos_token_id,
    'tokenizer.ggml.add_bos_token': false,
    'tokenizer.ggml.add_space_prefix': false,
  };
}

/** Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours. */
function interleave(head: Float32Array, width: number): Float32Array {
  const half = head.length / width / 2;
  const result = new Float32Array(head.length);
  for (let row = 0; row < 2 * half; row++) {
    const from = Math.floor(row / 2) + (row % 2) * half;
    result.set(head.subarray(from * width, (from + 1) * width), row * width);
  }
  return result;
}

function tensorOf(source: SourceTensor, config: Config, encoding: Encoding, repo: string): Tensor {
  const [, layer, key = ''] = /^(?:model\.layers\.(\d+)\.)?(.+)\.weight$/.exec(source.name) ?? [];
  const name = TENSOR_NAMES[key];
  if (!name) throw refusal(repo, `it has an unknown tensor, ${source.name}`);
  const { shape } = source;
  const [rows = 0, width = 1] = shape;
  const rotated = name === 'attn_q' || name === 'attn_k';
  const step = rotated ? headSizeOf(config) * width : VALUES_AT_ONCE;
  return {
    name: `${layer ? `blk.${layer}.` : ''}${name}.weight`,
    shape,
    encoding: shape.length === 1 ? F32 : layer ? encoding : Q8_0,
    async *values() {
      for (let first = 0; first < rows * width; first += step) {
        const values = await source.read(first, Math.min(step, rows * width - first));
        yield rotated ? interleave(values, width) : values;
      }
    },
  };
}

/** Reads the settings of the model in `dir`, and returns the function that converts its weights to GGUF. */
export function converterFor(
  dir: string,
  repo: string,
  quant: string,
): (weights: string[], target: string, report: (share: number) => void) => Promise<void> {
  function read<T>(file: string, schema: z.ZodType<T>): T {
    if (!existsSync(join(dir, file))) throw refusal(repo, `it has no ${file}`);
    const parsed = schema.safeParse(JSON.parse(readFileSync(join(dir, file), 'utf8')));
    if (parsed.success) return parsed.data;
    throw refusal(repo, `the ${parsed.error.issues[0]?.path.join('.')} in its ${file} is not supported`);
  }

  const config = read('config.json', configSchema);
  const format = QUANTS[quant];
  if (!format) throw new UsageError(`Cannot convert ${repo} to ${quant}. End its name with :Q8_0 or :Q4_0.`);
  const template = join(dir, 'chat_template.jinja');
  const metadata: Metadata = {
    ...modelMetadata(config),
    'general.name': repo,
    'general.file_type': format.fileType,
    ...tokenizerMetadata(read('tokenizer.json', tokenizerSchema), config),
    'tokenizer.chat_template': existsSync(template)
      ? readFileSync(template, 'utf8')
      : read('tokenizer_config.json', z.object({ chat_template: z.string() })).chat_template,
  };
  return async (weights, target, report) => {
    const sources = (await Promise.all(weights.map(readSafetensors))).flat();
    const tensors = sources
      .filter(({ name }) => !name.endsWith('.rotary_emb.inv_freq'))
      .map((source) => tensorOf(source, config, format.encoding, repo));
    await writeGguf(target, metadata, tensors, report);
  };
}
