import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

/** An MCP server with state of its own. Run with `--stdio`, it serves on standard input and output. */
export function ledgerServer() {
  const server = new McpServer({ name: 'ledger', version: '1' });
  const say = (value) => ({ content: [{ type: 'text', text: String(value) }] });
  let total = 0;
  server.registerTool('add', { description: 'Adds to the total.', inputSchema: { n: z.number() } }, ({ n }) => {
    total += n;
    return say(total);
  });
  server.registerTool('pid', {}, () => say(process.pid));
  server.registerTool('crash', {}, () => process.exit(1));
  return server;
}

if (process.argv.includes('--stdio')) await ledgerServer().connect(new StdioServerTransport());
