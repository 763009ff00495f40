import { hashOf } from '../core/hash.ts';
import type { AssistantMessage, Message, Model } from '../core/model.ts';

/** The names that every provider takes. MCP also allows dots, slashes and greater lengths. */
const PORTABLE = /^[a-z_][\w-]{0,63}$/i;

function aliasesOf(names: string[]): Map<string, string> {
  const taken = new Set(names);
  const aliases = new Map<string, string>();
  for (const name of names.filter((own) => !PORTABLE.test(own))) {
    const plain = name.replace(/[^\w-]/g, '_').replace(/^(?=[\d-])/, '_');
    const alias = taken.has(plain) || plain.length > 64 ? `${plain.slice(0, 55)}_${hashOf(name).slice(0, 8)}` : plain;
    taken.add(alias);
    aliases.set(name, alias);
  }
  return aliases;
}

function renamed(message: AssistantMessage, names: Map<string, string>): AssistantMessage {
  if (!message.calls) return message;
  return { ...message, calls: message.calls.map((call) => ({ ...call, tool: names.get(call.tool) ?? call.tool })) };
}

/** The model, told of each tool by a name that its provider takes. Its calls come back under the tools' own names. */
export function withPortableNames(model: Model): Model {
  return {
    ...model,
    async generate(request) {
      const aliases = aliasesOf(request.tools?.map(({ name }) => name) ?? []);
      if (aliases.size === 0) return model.generate(request);
      const aliasOf = (name: string): string => aliases.get(name) ?? name;
      const reply = await model.generate({
        ...request,
        tools: request.tools?.map((tool) => ({ ...tool, name: aliasOf(tool.name) })),
        messages: request.messages.map((message): Message => {
          if (message.role === 'tool') return { ...message, tool: aliasOf(message.tool) };
          return message.role === 'assistant' ? renamed(message, aliases) : message;
        }),
      });
      return { ...reply, message: renamed(reply.message, new Map([...aliases].map(([name, alias]) => [alias, name]))) };
    },
  };
}
