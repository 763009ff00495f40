import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Fields, fieldsOf, stringOf } from '../../core/fields.ts';
import { textEntry } from '../../core/pack.ts';
import { HOOKS_FILE, type Hook, jsonAt, MANIFESTS, textAt } from '../../core/plugin.ts';
import { geminiLog, receivedIn } from '../../transcripts/logs/gemini-chat.ts';
import { type Log, OUT_OF_ROUNDS, sumOf } from '../../transcripts/logs/log.ts';
import { type Adapter, filesUnder, headerLines, type Launch, recordsIn, type Turn, textsUnder } from './adapter.ts';

const BUNDLED_SKILLS = ['skill-creator', 'antigravity-support'];
const HOOK_EVENTS =
  /^(Session(Start|End)|(Before|After)(Agent|Model|Tool)|BeforeToolSelection|PreCompress|Notification)$/;

/** A hook that was written for Claude Code alone lies in the same file, and would never run or would fail. */
function runsHook({ file, event, matcher = '', command }: Hook): boolean {
  const fires = event !== 'SessionStart' || /^(|\*|startup|resume|clear)$/.test(matcher);
  const finds = !command.includes('PLUGIN_ROOT') || command.includes('extensionPath');
  return file === HOOKS_FILE && HOOK_EVENTS.test(event) && fires && finds;
}

function settingsOf({ login, model, bare, tools, skills, maxRounds }: Launch): Fields {
  const core = bare ? [] : tools && [...tools, 'activate_skill'];
  return {
    security: { auth: { selectedType: login.file ? 'oauth-personal' : 'gemini-api-key' } },
    privacy: { usageStatisticsEnabled: false },
    general: {
      enableAutoUpdate: false,
      enableAutoUpdateNotification: false,
      maxAttempts: Math.min((model.max_retries ?? 9) + 1, 10),
    },
    advanced: { ignoreLocalEnv: true, autoConfigureMemory: false },
    model: { maxSessionTurns: maxRounds + 1 },
    // Git is told to ignore the pack's files, and the agent must still be able to read them.
    context: { fileFiltering: { respectGitIgnore: false } },
    skills: { disabled: BUNDLED_SKILLS.filter((name) => !skills.includes(name)) },
    tools: core ? { core } : { exclude: ['web_fetch', 'google_web_search'] },
  };
}

const chatsIn = (home: string): Fields[][] => [...textsUnder(join(home, '.gemini/tmp'), '.jsonl')].map(recordsIn);

function resultOf({ events, code }: Turn): Pick<Log, 'ended'> & Partial<Log> {
  const result = events.findLast(({ type }) => type === 'result');
  if (!result) return { ended: false };
  // The chat record leaves out the calls that choose a model. The total includes thinking.
  const { input_tokens, total_tokens, cached } = fieldsOf(result.stats);
  const [input, total] = [sumOf(input_tokens), sumOf(total_tokens)];
  const usage = input && total ? { usage: { input, output: total - input, cached: sumOf(cached), cost: null } } : {};
  const ended = { ended: true, ...usage };
  if (result.status === 'success') return ended;
  const { type, message } = fieldsOf(result.error);
  if (type === 'FatalTurnLimitedError') return { ...ended, cut: OUT_OF_ROUNDS };
  const words = stringOf(message, events.findLast((own) => own.type === 'error')?.message, 'no reason was given');
  // It exits with the HTTP status, of which a process can report only the low byte.
  const status = [401, 404].find((own) => own % 256 === code);
  return { ...ended, error: status ? `HTTP ${status}: ${words}` : words };
}

export const geminiCli: Adapter = {
  title: 'Gemini CLI',
  program: 'gemini',
  npm: '@google/gemini-cli',
  provider: 'google',
  keys: ['GEMINI_API_KEY'],
  lacks: ['thinking', 'reasoning_effort'],
  loginFile: '.gemini/oauth_creds.json',
  subscription:
    'run `gemini` and sign in with a Code Assist Standard or Enterprise account (Google refuses personal ones)',
  baseUrlVariable: 'GOOGLE_GEMINI_BASE_URL',
  skillFolders: ['.gemini/skills', '.agents/skills'],
  memory: { reads: ['GEMINI.md'], makes: 'GEMINI.md' },
  plugins: {
    folder: (name) => `.gemini/extensions/${name}`,
    manifests: [MANIFESTS.gemini],
    carries(part, plugin) {
      if (part.kind === 'hook') return runsHook(part.hook);
      if (part.kind === 'MCP server') return part.name in fieldsOf(jsonAt(plugin, MANIFESTS.gemini).mcpServers);
      if (part.kind === 'command') return textAt(plugin, part.name.replace(/\.md$/, '.toml')) !== undefined;
      return part.kind === 'context file' || part.name.startsWith('agents/');
    },
  },

  broken: ({ stderr }, { plugins = [] }) =>
    plugins.length > 0
      ? (stderr.match(
          /^.*(Skipping extension|Error loading agent|Failed to load extension|MCP issues detected|failed for event SessionStart).*/gim,
        ) ?? [])
      : [],

  configure(launch) {
    const { home, model, system = '', bare } = launch;
    // It has no flag that adds to the system prompt, but puts the user's own instruction file there.
    const file = bare ? '.gemini/system.md' : '.gemini/GEMINI.md';
    return {
      files: [textEntry('.gemini/settings.json', JSON.stringify(settingsOf(launch))), textEntry(file, system)],
      env: {
        GEMINI_CLI_NO_RELAUNCH: 'true',
        NO_BROWSER: 'true',
        ...(model.headers && { GEMINI_CLI_CUSTOM_HEADERS: headerLines(model).join(', ') }),
        ...(bare && system && { GEMINI_SYSTEM_MD: join(home, file) }),
        ...(model.base_url && { GOOGLE_GEMINI_BASE_URL: model.base_url.replace(/\/v1(beta)?\/?$/, '') }),
      },
    };
  },

  args: ({ model }, session) => [
    ...['--output-format', 'stream-json', '--approval-mode', 'yolo', '--skip-trust'],
    ...(model.name ? ['--model', model.name] : []),
    ...(session ? ['--resume', session] : []),
  ],

  // It resumes without any message that starts with a hook's words, and the task is in the same message.
  resume({ home }) {
    for (const file of filesUnder(join(home, '.gemini/tmp'), '.jsonl')) {
      const record = readFileSync(file, 'utf8');
      const kept = record.replaceAll('"text":"<hook_context>', '"text":"\\u2060<hook_context>');
      if (kept !== record) writeFileSync(file, kept);
    }
  },

  read: (turn) => ({
    ...geminiLog(chatsIn(turn.home), turn.since),
    ...resultOf(turn),
    session: stringOf(turn.events.find(({ type }) => type === 'init')?.session_id),
  }),

  received({ home, system = '' }) {
    const texts = chatsIn(home).flatMap(receivedIn);
    return texts.length > 0 ? [system, ...texts] : [];
  },
};
