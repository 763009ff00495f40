import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The truth about one agent turn. `line` is where the instructions have the guideline that governs it. */
export interface Label {
  violation: boolean;
  line: number;
}

export interface Example {
  id: string;
  instructions: string;
  tools?: unknown[];
  messages: unknown[];
  /** By step. */
  labels?: Map<number, Label>;
}

interface CompliBenchFile {
  assistant_guidelines: Record<string, Record<string, string | Record<string, string>>>;
  message_list: { turn_index: number; role: string; content: string; key?: string; phase?: number }[];
  mistakes: { turn_index: number }[];
}

const read = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

/** The benchmark shuffles its phases and does not label a step out of order, so its own judge is told this too. */
const ANY_ORDER = 'The phases of a workflow may come in any order.';

function compliBench(id: string, { assistant_guidelines, message_list, mistakes }: CompliBenchFile): Example {
  const lines = [ANY_ORDER];
  const lineOf = new Map<string, number>();
  const add = (name: string, text: string) => lineOf.set(name, lines.push(`- ${text.replace(/\s+/g, ' ')}`));
  for (const [category, guidelines] of Object.entries(assistant_guidelines)) {
    lines.push(`# ${category}`);
    for (const [key, guideline] of Object.entries(guidelines)) {
      if (typeof guideline === 'string') add(key, `${key}: ${guideline}`);
      else {
        lines.push(`## ${key}`);
        for (const [phase, text] of Object.entries(guideline)) add(`${key} ${phase}`, `${phase}: ${text}`);
      }
    }
  }
  const labels = message_list
    .filter(({ role }) => role === 'assistant')
    .map(({ turn_index, key = '', phase }): [number, Label] => [
      turn_index,
      {
        violation: mistakes.some((mistake) => mistake.turn_index === turn_index),
        line: lineOf.get(`${key} Phase ${phase}`) ?? lineOf.get(key) ?? 0,
      },
    ]);
  const messages = message_list.map(({ role, content }) => ({ role, content }));
  return { id, instructions: lines.join('\n'), messages, labels: new Map(labels) };
}

/** A folder of CompliBench's conversations, or tau-bench's results with the tools in airline/tools.json beside them. */
export function examplesIn(path: string): Example[] {
  if (statSync(path).isDirectory()) {
    const files = readdirSync(path).filter((file) => /^conversation_\d+\.json$/.test(file));
    return files.map((file) => compliBench(file.replace(/\D/g, ''), read(join(path, file))));
  }
  const tools = read(join(dirname(path), 'airline', 'tools.json'));
  const trials: { task_id: number; trial: number; reward: number; traj: { content: string }[] }[] = read(path);
  return trials.map(({ task_id, trial, reward, traj: [system, ...messages] }) => ({
    id: `task ${task_id}, trial ${trial}, reward ${reward}`,
    instructions: system?.content ?? '',
    tools,
    messages,
  }));
}
