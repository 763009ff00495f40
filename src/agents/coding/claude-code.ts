import { dirname, join } from 'node:path';
import { decoded, fieldsOf, recordsOf, stringsIn } from '../../core/fields.ts';
import { textEntry } from '../../core/pack.ts';
import type { Usage } from '../../core/usage.ts';
import { lineage } from '../../project/files.ts';
import { claudeLog } from '../../transcripts/logs/claude-events.ts';
import { type Adapter, headerLines, textsUnder } from './adapter.ts';

const TOOLS = ['Bash', 'Read', 'Write', 'Edit', 'NotebookEdit', 'Glob', 'Grep', 'Agent'];
const SWITCHED_OFF = ['NONESSENTIAL_TRAFFIC', 'AUTO_MEMORY', 'BUNDLED_SKILLS', 'BACKGROUND_TASKS'];
const INSTRUCTION_FILES = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/**'];
const [SYSTEM, SETTINGS, REQUESTS] = ['.claude/system.md', '.claude/launch.json', '.claude/requests'];

function usedSince(before: Usage, total: Usage): Usage {
  const less = (key: keyof Usage): number | null => total[key] && Math.max(0, total[key] - (before[key] ?? 0));
  return { input: less('input'), output: less('output'), cached: less('cached'), cost: less('cost') };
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

  configure({ dir, home, model, system = '' }) {
    // It reads the instruction files of every folder above the workspace.
    const claudeMdExcludes = lineage(dirname(dir)).flatMap((above) => INSTRUCTION_FILES.map((own) => join(above, own)));
    return {
      files: [textEntry(SYSTEM, system), textEntry(SETTINGS, JSON.stringify({ claudeMdExcludes }))],
      env: {
        ...Object.fromEntries(SWITCHED_OFF.map((part) => [`CLAUDE_CODE_DISABLE_${part}`, '1'])),
        OTEL_LOG_RAW_API_BODIES: `file:${join(home, REQUESTS)}`,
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

  args({ home, model, system, bare, tools = TOOLS, maxRounds }, session) {
    const allowed = bare ? [] : [...tools, 'Skill'];
    const offered = new Set(allowed.map((rule) => rule.replace(/\(.*/s, '')));
    return [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--forward-subagent-text'],
      ...['--setting-sources', 'project', '--settings', join(home, SETTINGS), '--strict-mcp-config'],
      ...['--permission-mode', 'dontAsk', '--tools', [...offered].join(',')],
      ...(bare ? ['--disable-slash-commands'] : ['--allowedTools', ...allowed]),
      ...['--max-turns', String(maxRounds + 1)],
      ...(system ? [bare ? '--system-prompt-file' : '--append-system-prompt-file', join(home, SYSTEM)] : []),
      ...(model.name ? ['--model', model.name] : []),
      ...(session ? ['--resume', session] : []),
    ];
  },

  read({ events, before }) {
    const log = claudeLog(events);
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
