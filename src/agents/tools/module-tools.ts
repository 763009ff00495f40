import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, UsageError } from '../../core/errors.ts';
import { isRecord } from '../../core/fields.ts';
import { oneAtATime } from '../../core/in-turn.ts';
import { inMemory } from '../../core/schema.ts';
import { DEFAULT_RESULT } from '../../core/tool-results.ts';
import { definitionOf } from './definitions.ts';
import { failure, type Runner, resultOf, type Toolset } from './tool.ts';

const { cache } = createRequire(import.meta.url);
let copies = 0;

/** Evaluates the module anew, so that no trial sees the state that another left. */
async function freshTools(file: string, dir: string): Promise<unknown> {
  if (!existsSync(resolve(dir, file))) throw new UsageError(`${file}: no such file. Check agent.tools in duress.yaml.`);
  const path = realpathSync(resolve(dir, file));
  try {
    delete cache[path];
    const module = await import(`${pathToFileURL(path).href}?copy=${++copies}`);
    const exported = module.tools ?? module.default?.tools ?? module.default;
    return typeof exported === 'function' ? await exported() : exported;
  } catch (error) {
    throw new UsageError(`${file}: the module did not load: ${messageOf(error)}`);
  }
}

/** Two copies of a CommonJS module that load at the same moment would be one copy. */
const inTurn = oneAtATime();

function runnerOf(tool: unknown): Runner | undefined {
  const run = isRecord(tool) && (tool.run ?? tool.execute ?? tool.handler);
  if (typeof run !== 'function') return undefined;
  return async (args, signal) => {
    try {
      // A copy, so that the tool cannot alter the recorded call.
      const value = await run.call(tool, structuredClone(args), { signal });
      return resultOf(value === undefined ? DEFAULT_RESULT : value);
    } catch (error) {
      return failure(messageOf(error));
    }
  };
}

/** The tools that a JavaScript module exports: a list, an object by name, or a function that returns either. */
export async function moduleTools(file: string, dir: string): Promise<Toolset> {
  const exported = await inTurn(() => freshTools(file, dir));
  const tools: unknown = isRecord(exported)
    ? Object.entries(exported).map(([name, tool]) => ({ name, ...(isRecord(tool) ? tool : { run: tool }) }))
    : exported;
  if (!Array.isArray(tools) || tools.length === 0) {
    throw new UsageError(`${file}: exports no tools. Write: export default [{ name, description, parameters, run }].`);
  }
  const toolset: Toolset = { definitions: [], runners: new Map() };
  for (const tool of tools) {
    const definition = definitionOf(inMemory(tool, file));
    const runner = runnerOf(tool);
    if (!runner) throw new UsageError(`${file}: the tool "${definition.name}" cannot run. Give it a run function.`);
    toolset.definitions.push(definition);
    toolset.runners.set(definition.name, runner);
  }
  return toolset;
}
