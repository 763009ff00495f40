import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { AgentSpec } from '../../core/config.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { ToolDefinition } from '../../core/model.ts';
import { inMemory } from '../../core/schema.ts';
import { LONGEST_TIMER } from '../../core/time-limit.ts';
import { filledHeaders } from '../../models/headers.ts';
import { argvOf, environmentOf } from '../sandbox/environment.ts';
import { definitionOf } from './definitions.ts';
import { failure, type Runner, type ToolResult, type Toolset } from './tool.ts';

type Server = NonNullable<AgentSpec['mcp']>[number];

const INVALID_PARAMS = -32602;

async function newClient(): Promise<Client> {
  const sdk = await import('@modelcontextprotocol/sdk/client/index.js').catch(() => {
    throw new UsageError('agent.mcp needs a package that is not installed. Run: npm install @modelcontextprotocol/sdk');
  });
  return new sdk.Client({ name: 'duress', version: '1' });
}

async function transportOf(server: Server, spec: AgentSpec, dir: string, log: (text: string) => void) {
  if (server.command) {
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
    const [command, ...args] = argvOf(server.command);
    const transport = new StdioClientTransport({ command, args, cwd: dir, env: environmentOf(spec), stderr: 'pipe' });
    transport.stderr?.on('data', (chunk) => log(String(chunk)));
    return transport;
  }
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
  const headers = filledHeaders(server.headers, 'agent.mcp.headers');
  return new StreamableHTTPClientTransport(new URL(server.url ?? ''), { requestInit: { headers, redirect: 'error' } });
}

async function listTools(client: Client, cursor?: string): Promise<ToolDefinition[]> {
  const { tools, nextCursor } = await client.listTools({ cursor });
  const rest = nextCursor && nextCursor !== cursor ? await listTools(client, nextCursor) : [];
  return [...tools.map((tool) => definitionOf(inMemory(tool, 'agent.mcp'))), ...rest];
}

function toResult({ content, structuredContent, isError }: CallToolResult): ToolResult {
  const texts = content.map((block) => {
    if (block.type === 'resource' && 'text' in block.resource) return block.resource.text;
    return block.type === 'text' ? block.text : `[${block.type}]`;
  });
  return { text: texts.join('\n') || JSON.stringify(structuredContent ?? {}), ...(isError && { error: true }) };
}

/** Opens a new session with an MCP server. One that is a command is started anew, and so has fresh state. */
export async function mcpTools(server: Server, spec: AgentSpec, dir: string): Promise<Toolset> {
  const client = await newClient();
  let stderr = '';
  const transport: Transport & { terminateSession?(): Promise<void> } = await transportOf(server, spec, dir, (text) => {
    stderr = (stderr + text).slice(-1000);
  });
  const name = server.url ? new URL(server.url).origin : [server.command].flat().join(' ');
  const broken = (error: unknown): Error =>
    new Error(`The MCP server "${name}" failed: ${messageOf(error)}. ${stderr}`.trim());
  const runner =
    (tool: string): Runner =>
    async (args, signal) => {
      try {
        const result = await client.callTool({ name: tool, arguments: args }, undefined, {
          signal,
          timeout: LONGEST_TIMER,
        });
        return toResult(result as CallToolResult);
      } catch (error) {
        if ((error as { code?: number }).code === INVALID_PARAMS) return failure(messageOf(error));
        throw broken(error);
      }
    };
  const close = async (): Promise<void> => {
    await transport.terminateSession?.().catch(() => {});
    await client.close();
  };
  try {
    await client.connect(transport);
    const definitions = await listTools(client);
    return { definitions, runners: new Map(definitions.map((tool) => [tool.name, runner(tool.name)])), close };
  } catch (error) {
    await close();
    throw broken(error);
  }
}
