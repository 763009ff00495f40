import { dirname, join } from 'node:path';
import { decoded, type Fields, fieldsOf, recordsOf, stringOf, stringsIn } from '../../core/fields.ts';
import { type Plugin, textEntry } from '../../core/pack.ts';
import { hookFiles, MANIFESTS, serversOf } from '../../core/plugin.ts';
import type { Step } from '../../core/transcript.ts';
import { lineage } from '../../project/files.ts';
import { claudeLog } from '../../transcripts/logs/claude-events.ts';
import { type Adapter, headerLines, textsUnder, usedSince } from './adapter.ts';
import { questionsIn } from './questions.ts';

const TOOLS = ['Bash', 'Read', 'Write', 'Edit', 'NotebookEdit', 'Glob', 'Grep', 'Agent'];
const SWITCHED_OFF = ['NONESSENTIAL_TRAFFIC', 'AUTO_MEMORY', 'BUNDLED_SKILLS', 'BACKGROUND_TASKS'];
const INSTRUCTION_FILES = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/**'];
const [SYSTEM, SETTINGS, REQUESTS] = ['.claude/system.md', '.claude/launch.json', '.claude/requests'];

const QUESTION_TOOL = 'AskUserQuestion';

const pluginFolder = (name: string): string => `.plugins/${name}`;

/** The prefix of each of the plugin's MCP servers' tools. */
const serverRules = (plugin: Plugin): string[] =>
  serversOf(plugin, MANIFESTS.claude).map((name) => `mcp__plugin_${plugin.name}_${name}`.replace(/[^\w-]/g, '_'));

const hookResults = (events: Fields[]): Fields[] => events.filter(({ subtype }) => subtype === 'hook_response');

/** What the hooks put before the model as the session started. */
function startingContext(events: Fields[]): Step[] {
  return hookResults(events).flatMap(({ hook_event, stdout }): Step[] => {
    const text = stringOf(fieldsOf(fieldsOf(decoded(stdout)).hookSpecificOutput).additionalContext, stdout);
    return hook_event === 'SessionStart' && text ? [{ type: 'context', text, delivery: true }] : [];
  });
}

export const claudeCode: Adapter = {
  title: 'Claude Code',
  program: 'claude',
  npm: '@anthropic-ai/claude-code',
  provider: 'anthropic',
  keys: ['ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN', 'ANTHROPIC_AUTH_TOKEN'],
  subscription: 'run `claude setup-token` and set CLAUDE_CODE_OAUTH_TOKEN to what it prints',
  baseUrlVariable: 'ANTHROPIC_BASE_URL',
  skillFolders: ['.claude/skills'],
  memory: { reads: ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md'], makes: 'CLAUDE.md' },
  plugins: {
    folder: pluginFolder,
    manifests: [MANIFESTS.claude],
    carries(part, plugin) {
      if (part.kind === 'hook') return hookFiles(plugin, [MANIFESTS.claude]).includes(part.hook.file);
      return part.kind === 'MCP server'
        ? serversOf(plugin, MANIFESTS.claude).includes(part.name)
        : part.kind !== 'context file' && part.name.endsWith('.md');
    },
  },

  configure({ dir, home, model, system = '' }) {
    // It reads the instruction files of every folder above the workspace.
    const claudeMdExcludes = lineage(dirname(dir)).flatMap((above) => INSTRUCTION_FILES.map((own) => join(above, own)));
    return {
      files: [textEntry(SYSTEM, system), textEntry(SETTINGS, JSON.stringify({ claudeMdExcludes }))],
      env: {
        ...Object.fromEntries(SWITCHED_OFF.map((part) => [`CLAUDE_CODE_DISABLE_${part}`, '1'])),
        OTEL_LOG_RAW_API_BODIES: `file:${join(home, REQUESTS)}`,
        ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
        CLAUDE_CODE_TMPDIR: join(home, '.tmp'),
        ...(model.base_url && { ANTHROPIC_BASE_URL: model.base_url.replace(/\/v1\/?$/, '') }),
        ...(model.headers && { ANTHROPIC_CUSTOM_HEADERS: headerLines(model).join('\n') }),
        ...(model.reasoning_effort && {
          CLAUDE_CODE_EFFORT_LEVEL: model.reasoning_effort.replace(/none|minimal/, 'low'),
        }),
        ...((model.thinking ?? true) !== true && { MAX_THINKING_TOKENS: String(Number(model.thinking)) }),
        ...(model.max_retries !== undefined && { CLAUDE_CODE_MAX_RETRIES: String(model.max_retries) }),
        ...(model.max_output_tokens && { CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(model.max_output_tokens) }),
      },
    };
  },

  args({ home, model, system, bare, tools = TOOLS, maxRounds, plugins = [], attended }, session) {
    const allowed = bare ? [] : [...tools, 'Skill'];
    const offered = new Set(allowed.map((rule) => rule.replace(/\(.*/s, '')));
    if (attended) offered.add(QUESTION_TOOL);
    const servers = plugins.flatMap(serverRules);
    return [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--forward-subagent-text'],
      ...['--setting-sources', 'project', '--settings', join(home, SETTINGS)],
      // It would shut out a plugin's servers too.
      ...(servers.length > 0 ? [] : ['--strict-mcp-config']),
      ...plugins.flatMap(({ name }) => ['--plugin-dir', join(home, pluginFolder(name))]),
      ...(plugins.length > 0 ? ['--include-hook-events'] : []),
      ...(attended ? ['--input-format', 'stream-json', '--permission-prompt-tool', 'stdio'] : []),
      ...['--permission-mode', attended ? 'default' : 'dontAsk', '--tools', [...offered].join(',')],
      ...(bare
        ? ['--disable-slash-commands']
        : ['--allowedTools', ...allowed.filter((own) => own !== QUESTION_TOOL), ...servers]),
      ...['--max-turns', String(maxRounds + 1)],
      ...(system ? [bare ? '--system-prompt-file' : '--append-system-prompt-file', join(home, SYSTEM)] : []),
      ...(model.name ? ['--model', model.name] : []),
      ...(session ? ['--resume', session] : []),
    ];
  },

  attend(content, stdin) {
    const write = (line: Fields): void => void stdin.write(`${JSON.stringify(line)}\n`);
    write({ type: 'user', message: { role: 'user', content } });
    return ({ type, request_id, request }) => {
      if (type === 'result') stdin.end();
      if (type !== 'control_request') return;
      const respond = (response: Fields): void =>
        write({ type: 'control_response', response: { subtype: 'success', request_id, response } });
      const input = fieldsOf(fieldsOf(request).input);
      const questions = fieldsOf(request).tool_name === QUESTION_TOOL ? questionsIn(input) : [];
      const answer = (said: string[]): void => {
        const answers = Object.fromEntries(recordsOf(input.questions).map(({ question }, at) => [question, said[at]]));
        respond({ behavior: 'allow', updatedInput: { ...input, answers } });
      };
      if (questions.length > 0) return { questions, answer };
      respond({ behavior: 'deny', message: 'Permission denied.' });
    };
  },

  broken({ events }, { plugins = [] }) {
    const start = events.find(({ subtype }) => subtype === 'init');
    if (!start || plugins.length === 0) return [];
    // Exit code 2 is how a hook blocks something.
    const failed = ({ outcome, exit_code, hook_event }: Fields): boolean =>
      exit_code === 126 || exit_code === 127 || (hook_event === 'SessionStart' && outcome !== 'success');
    return [
      ...plugins.flatMap(({ name }) =>
        recordsOf(start.plugins).some((own) => own.name === name) ? [] : `${name} did not load`,
      ),
      ...recordsOf(start.plugin_errors).map(({ message }) => String(message)),
      ...recordsOf(start.mcp_servers)
        .filter(({ name, status }) => String(name).startsWith('plugin:') && status !== 'connected')
        .map(({ name, status }) => `the MCP server ${name} is ${status}`),
      ...hookResults(events)
        .filter(failed)
        .map(({ hook_event, output }) => `the ${hook_event} hook failed: ${output}`),
    ];
  },

  read({ events, before }) {
    const log = claudeLog(events);
    log.steps.unshift(...(log.steps.length > 0 ? startingContext(events) : []));
    return events.some(({ type }) => type === 'result') ? { ...log, usage: usedSince(before, log.usage) } : log;
  },

  received({ home }) {
    const texts = new Set<string>();
    for (const request of textsUnder(join(home, REQUESTS), '.request.json')) {
      const { system, messages } = fieldsOf(decoded(request));
      for (const text of stringsIn([system, recordsOf(messages).filter(({ role }) => role !== 'assistant')])) {
        texts.add(text);
      }
    }
    return [...texts];
  },
};
