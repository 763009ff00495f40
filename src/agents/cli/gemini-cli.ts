import { join } from 'node:path';
import { type Fields, fieldsOf, stringOf } from '../../core/fields.ts';
import { textEntry } from '../../core/pack.ts';
import { type Adapter, type Launch, recordsIn, textsUnder } from './adapter.ts';
import { geminiLog, receivedIn } from './gemini-chat.ts';
import type { Log } from './log.ts';

const BUNDLED_SKILLS = ['skill-creator', 'antigravity-support'];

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

function endingOf(events: Fields[]): Pick<Log, 'ended' | 'cut' | 'error'> {
  const result = events.findLast(({ type }) => type === 'result');
  if (!result || result.status === 'success') return { ended: Boolean(result) };
  const { type, message } = fieldsOf(result.error);
  if (type === 'FatalTurnLimitedError') {
    return { ended: true, cut: 'The reply reached the limit on rounds (max_tool_rounds).' };
  }
  return { ended: true, error: stringOf(message, events.findLast((own) => own.type === 'error')?.message, 'failed') };
}

export const geminiCli: Adapter = {
  title: 'Gemini CLI',
  program: 'gemini',
  npm: '@google/gemini-cli',
  provider: 'google',
  keys: ['GEMINI_API_KEY'],
  loginFile: '.gemini/oauth_creds.json',
  subscription: 'run `gemini` and sign in with Google',
  baseUrlVariable: 'GOOGLE_GEMINI_BASE_URL',
  skillFolders: ['.gemini/skills', '.agents/skills'],
  memory: { reads: ['GEMINI.md'], makes: 'GEMINI.md' },

  configure(launch) {
    const { home, model, system = '', bare } = launch;
    // It has no flag that adds to the system prompt, but puts the user's own instruction file there.
    const file = bare ? '.gemini/system.md' : '.gemini/GEMINI.md';
    return {
      files: [textEntry('.gemini/settings.json', JSON.stringify(settingsOf(launch))), textEntry(file, system)],
      env: {
        GEMINI_CLI_NO_RELAUNCH: 'true',
        NO_BROWSER: 'true',
        ...(bare && system && { GEMINI_SYSTEM_MD: join(home, file) }),
        ...(model.base_url && { GOOGLE_GEMINI_BASE_URL: model.base_url }),
      },
    };
  },

  args: ({ model }, session) => [
    ...['--output-format', 'stream-json', '--approval-mode', 'yolo', '--skip-trust'],
    ...(model.name ? ['--model', model.name] : []),
    ...(session ? ['--resume', session] : []),
  ],

  read: ({ events, home, since }) => ({
    ...geminiLog(chatsIn(home), since),
    ...endingOf(events),
    session: stringOf(events.find(({ type }) => type === 'init')?.session_id),
  }),

  received({ home, system = '' }) {
    const texts = chatsIn(home).flatMap(receivedIn);
    return texts.length > 0 ? [system, ...texts] : [];
  },
};
