import type { AgentSpec } from '../../core/config.ts';
import type { ToolCall } from '../../core/model.ts';
import { type TIMED_OUT, withinSeconds } from '../../core/time-limit.ts';
import { DEFAULT_RESULT, scriptedResult } from '../../core/tool-results.ts';
import type { Step } from '../../core/transcript.ts';
import type { TrialSetup } from '../agent.ts';
import { mcpTools } from './mcp-tools.ts';
import { moduleTools } from './module-tools.ts';
import { failure, moduleOf, type Runner, resultOf, type ToolResult, type Toolset } from './tool.ts';
import { workspaceRunners } from './workspace-tools.ts';

/** Answers the tool calls of one trial. */
export interface Toolbox {
  /** `before` is the conversation up to the call. A real tool has `seconds` to answer. */
  answer(call: ToolCall, before: readonly Step[], seconds: number): Promise<ToolResult | typeof TIMED_OUT>;
  close(): Promise<void>;
}

export function toolboxFor(spec: AgentSpec, dir: string, trial: TrialSetup): Toolbox {
  const opened: Promise<Toolset>[] = [];
  let runners: Promise<Map<string, Runner>> | undefined;

  /** Modules and servers start at the first call that may need them. */
  async function openRunners(): Promise<Map<string, Runner>> {
    const module = moduleOf(spec);
    if (module) opened.push(moduleTools(module, dir));
    for (const server of spec.mcp ?? []) opened.push(mcpTools(server, spec, dir));
    const own = (await Promise.all(opened)).flatMap((toolset) => [...toolset.runners]);
    return new Map([...own, ...(trial.workspace ? workspaceRunners(spec, trial.workspace) : [])]);
  }

  return {
    async answer(call, before, seconds) {
      if (call.unreadable !== undefined) return failure('the arguments are not one valid JSON object.');
      const declared = spec.tool_definitions?.some(({ name }) => name === call.tool);
      if (declared !== false) {
        for (const results of [trial.scenario.tool_results, spec.tool_results]) {
          const scripted = scriptedResult(results, call, before);
          if (scripted !== undefined) return resultOf(scripted);
        }
      }
      if (!declared) return failure(`there is no tool "${call.tool}".`);
      runners ??= openRunners();
      const run = (await runners).get(call.tool);
      if (run) return withinSeconds(seconds, trial.signal, (signal) => run(call.args, signal));
      return resultOf((await trial.simulate?.(call, before)) ?? DEFAULT_RESULT);
    },
    async close() {
      await Promise.allSettled(opened.map(async (toolset) => (await toolset).close?.()));
    },
  };
}
