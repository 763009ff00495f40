import type {
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Reasoning,
  LanguageModelV3StreamResult,
  LanguageModelV3Text,
  SharedV3Warning,
} from '@ai-sdk/provider';
import { HttpFailure } from './post.ts';

type Block = LanguageModelV3Text | LanguageModelV3Reasoning;

/** The result that a stream of the SDK's adds up to. */
export async function joinedParts({ stream }: LanguageModelV3StreamResult): Promise<LanguageModelV3GenerateResult> {
  const content: LanguageModelV3Content[] = [];
  const open = new Map<string, Block>();
  let warnings: SharedV3Warning[] = [];
  let modelId: string | undefined;
  for await (const part of stream) {
    switch (part.type) {
      case 'stream-start':
        warnings = part.warnings;
        break;
      case 'response-metadata':
        modelId = part.modelId ?? modelId;
        break;
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const known = part.type.endsWith('start') ? undefined : open.get(type + part.id);
        const block: Block = known ?? { type, text: '' };
        if (!known) content.push(block);
        open.set(type + part.id, block);
        if ('delta' in part) block.text += part.delta;
        block.providerMetadata = part.providerMetadata ?? block.providerMetadata;
        break;
      }
      case 'tool-call':
        content.push(part);
        break;
      case 'error':
        throw part.error instanceof Error ? part.error : new HttpFailure(502, JSON.stringify(part.error));
      case 'finish':
        if (part.finishReason.unified === 'other' && !part.finishReason.raw) break;
        return { content, finishReason: part.finishReason, usage: part.usage, warnings, response: { modelId } };
    }
  }
  throw new SyntaxError('its stream broke off');
}
