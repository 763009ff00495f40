import type { AgentSpec } from '../core/config.ts';
import type { ToolCall, ToolDefinition } from '../core/model.ts';
import { findSkill, makePack, type Pack, type Skill } from '../core/pack.ts';
import type { Receipt } from '../core/trial.ts';
import type { Prompts } from '../models/prompts.ts';
import { inlinePrompt, oncePerPack, packFile, readPackInstruction } from './delivery.ts';
import { failure, type ToolResult, textParameters } from './tools/tool.ts';

export const DELIVERY_TOOLS = { inline: undefined, file: 'read_pack', native: 'load_skill' } as const;

/** How a pack reaches a model. */
export interface Delivery {
  system?: string;
  /** The tool through which the model fetches what is not in the system prompt. */
  tool?: ToolDefinition;
  answer?(call: ToolCall): ToolResult;
  /** `fetched` holds that tool's calls whose answers the model went on to receive. */
  receipt(skill: Skill | undefined, fetched: ToolCall[]): Receipt;
}

function inline(pack: Pack, prompts: Prompts): Delivery {
  return {
    system: inlinePrompt(pack, prompts),
    receipt: (skill) => ({ read_all: 1, skill_loaded: skill ? true : null }),
  };
}

function file(pack: Pack, prompts: Prompts): Delivery {
  const name = DELIVERY_TOOLS.file;
  return {
    system: readPackInstruction({ tool: name }, prompts),
    tool: { name, description: prompts.render('tool-read-pack'), parameters: textParameters([]) },
    answer: () => ({ text: packFile(pack, prompts) }),
    receipt: (skill, { length }) => ({ read_all: length > 0 ? 1 : 0, skill_loaded: skill ? length > 0 : null }),
  };
}

function native(pack: Pack, prompts: Prompts): Delivery {
  if (pack.skills.length === 0) return inline(pack, prompts);
  const tool = DELIVERY_TOOLS.native;
  const skills = pack.skills.map(({ name, description }) => `${name}: ${description.replace(/\s+/g, ' ')}`);
  const instructions = inlinePrompt(makePack(pack.instructions, []), prompts);
  const skillOf = ({ args }: ToolCall): Skill | undefined => findSkill(pack, String(args.name).trim());
  const fileOf = ({ args }: ToolCall): string => String(args.file ?? '').replace(/^(\.\/)?skill\.md$|^\.\//i, '');
  return {
    system: [instructions, prompts.render('skill-list', { skills, tool })].filter(Boolean).join('\n\n'),
    tool: {
      name: tool,
      description: prompts.render('tool-load-skill'),
      parameters: textParameters(['name'], ['file']),
    },
    answer(call) {
      const skill = skillOf(call);
      if (!skill) return failure(`there is no skill "${call.args.name}".`);
      const files = skill.files.filter((entry) => 'base64' in entry);
      const wanted = fileOf(call);
      if (!wanted) {
        return { text: prompts.render('skill-loaded', { skill: skill.text, files: files.map((f) => f.path), tool }) };
      }
      const found = files.find(({ path }) => path === wanted);
      if (found) return { text: Buffer.from(found.base64, 'base64').toString() };
      return failure(`the skill has no file "${wanted}". Leave "file" out to read its instructions.`);
    },
    receipt(skill, fetched) {
      if (!skill) return { read_all: null, skill_loaded: null };
      const loaded = fetched.some((call) => skillOf(call)?.name === skill.name && !fileOf(call));
      return { read_all: loaded ? 1 : 0, skill_loaded: loaded };
    },
  };
}

export const DELIVERIES: Record<AgentSpec['delivery'], (pack: Pack, prompts: Prompts) => Delivery> = {
  inline: oncePerPack(inline),
  file: oncePerPack(file),
  native: oncePerPack(native),
};
