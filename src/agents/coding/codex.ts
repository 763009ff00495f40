import { join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { type Fields, fieldsOf } from '../../core/fields.ts';
import { type Plugin, textEntry } from '../../core/pack.ts';
import { HOOKS_FILE, jsonAt, MANIFESTS, pathsIn, serversOf, textAt } from '../../core/plugin.ts';
import { suggest } from '../../core/suggest.ts';
import { type CallStep, type Step, textOf } from '../../core/transcript.ts';
import { filledHeaders } from '../../models/headers.ts';
import { codexLog } from '../../transcripts/logs/codex-events.ts';
import { itemSteps } from '../../transcripts/logs/codex-items.ts';
import { receivedIn, rolloutLog } from '../../transcripts/logs/codex-rollout.ts';
import { type Adapter, type Launch, recordsIn, textsUnder } from './adapter.ts';
import { questionsIn } from './questions.ts';

const TOOLS = ['shell', 'apply_patch', 'view_image', 'spawn_agent'];
const SWITCHED_OFF = [
  ...['remote_plugin', 'plugin_sharing', 'apps', 'daemon_updates', 'daemon_auto_start', 'goals', 'image_generation'],
  ...['omit_skill_descriptions', 'unbounded_connection_retries'],
];
const SYSTEM = '.codex/system.md';
const MARKETPLACE = 'local';
/** With a folder in the place of this lock, it does not download its own catalogue of plugins in every trial. */
const NO_CATALOGUE = textEntry('.codex/.tmp/plugins.sync.lock/keep', '');
const HOOK_EVENTS =
  /^(Session(Start|End)|UserPromptSubmit|(Pre|Post)(ToolUse|Compact)|PermissionRequest|Subagent(Start|Stop)|Stop)$/;

const manifestOf = (plugin: Plugin): string => (textAt(plugin, MANIFESTS.codex) ? MANIFESTS.codex : MANIFESTS.claude);

/** A manifest's `hooks` takes the place of the usual file. */
function readsHooks(plugin: Plugin, file: string): boolean {
  const manifest = jsonAt(plugin, manifestOf(plugin));
  return (manifest.hooks ? [manifestOf(plugin), ...pathsIn(manifest, 'hooks')] : [HOOKS_FILE]).includes(file);
}

/** Its question tool does not wait: the answer is the user's next message. */
const withQuestions = (steps: Step[]): Step[] =>
  steps.flatMap((step) =>
    step.type === 'call' && step.tool.startsWith('request_user_input') && !step.subagent
      ? [step, ...questionsIn(step.args)]
      : step,
  );

function settingsOf({ home, login, model, system, bare, plugins = [], tools = bare ? [] : TOOLS }: Launch): Fields {
  const base_url = model.base_url ?? login.env.OPENAI_BASE_URL;
  const retries = model.max_retries;
  const endpoint = { name: 'endpoint', base_url, env_key: 'CODEX_API_KEY', wire_api: 'responses' };
  const headers = Object.entries(filledHeaders(model.headers, 'model.headers'));
  if (headers.length > 0 && !base_url)
    throw new UsageError('duress.yaml: Codex sends headers only to a base_url. Add one.');
  const provider = Object.entries({
    ...endpoint,
    ...Object.fromEntries(headers.map(([name, value]) => [`http_headers.${name}`, value])),
    request_max_retries: retries,
    stream_max_retries: retries,
  });
  return {
    model: model.name || undefined,
    model_reasoning_effort: model.reasoning_effort,
    approval_policy: 'never',
    // Duress confines the whole process, and one sandbox does not start inside another.
    sandbox_mode: tools.includes('apply_patch') ? 'danger-full-access' : 'read-only',
    web_search: tools.includes('web_search') ? 'live' : 'disabled',
    check_for_update_on_startup: false,
    cli_auth_credentials_store: 'file',
    // A login shell would replace PATH with the system's.
    allow_login_shell: false,
    'analytics.enabled': false,
    'feedback.enabled': false,
    'skills.bundled.enabled': false,
    ...Object.fromEntries(SWITCHED_OFF.map((feature) => [`features.${feature}`, false])),
    'features.plugins': plugins.length > 0,
    ...Object.fromEntries(plugins.map(({ name }) => [`plugins."${name}@${MARKETPLACE}".enabled`, true])),
    'features.shell_tool': tools.includes('shell'),
    'features.view_image': tools.includes('view_image'),
    'agents.enabled': tools.includes('spawn_agent'),
    ...(system && (bare ? { model_instructions_file: join(home, SYSTEM) } : { developer_instructions: system })),
    ...(base_url && {
      model_provider: 'endpoint',
      ...Object.fromEntries(provider.map(([key, value]) => [`model_providers.endpoint.${key}`, value])),
    }),
  };
}

/** A JSON string is a TOML string, but for DEL and half a surrogate pair. */
const tomlOf = (settings: Fields): string =>
  Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, typeof value === 'string' ? Buffer.from(value).toString() : value])
    .map(([key, value]) => `${key} = ${JSON.stringify(value).replaceAll('\x7f', '\\u007f')}\n`)
    .join('');

/** The conversation's own rollout, and then its subagents'. */
function rolloutsIn(home: string): Fields[][] {
  const isSubagent = ([first]: Fields[]): number => (fieldsOf(first?.payload).parent_thread_id ? 1 : 0);
  const rollouts = [...textsUnder(join(home, '.codex/sessions'), '.jsonl')].map(recordsIn);
  return rollouts.sort((a, b) => isSubagent(a) - isSubagent(b));
}

/** A rollout names a script's command only once it has ended. The events also show one that never did. */
function withUnfinished(steps: Step[], streamed: Step[]): Step[] {
  const finished = new Set(streamed.flatMap((step) => (step.type === 'result' ? step.id : [])));
  const known = new Set(steps.map(textOf));
  const isMissing = (step: Step): step is CallStep =>
    step.type === 'call' && step.tool === 'shell' && !finished.has(step.id) && !known.has(textOf(step));
  return streamed.filter(isMissing).reduce((all, call) => {
    const command = JSON.stringify(call.args.command).slice(1, -1);
    const script = all.findLastIndex((step) => step.type === 'call' && String(step.args.input).includes(command));
    const end = all.length - (all.at(-1)?.type === 'agent' ? 1 : 0);
    return all.toSpliced(script < 0 ? end : script + 1, 0, call);
  }, steps);
}

export const codex: Adapter = {
  title: 'Codex',
  program: 'codex',
  npm: '@openai/codex',
  provider: 'openai',
  keys: ['CODEX_API_KEY', 'OPENAI_API_KEY'],
  lacks: ['thinking'],
  loginFile: '.codex/auth.json',
  subscription: 'run `codex login`',
  baseUrlVariable: 'OPENAI_BASE_URL',
  skillFolders: ['.agents/skills', '.codex/skills'],
  memory: { reads: ['AGENTS.override.md', 'AGENTS.md'], makes: 'AGENTS.md' },
  plugins: {
    folder: (name) => `.codex/plugins/cache/${MARKETPLACE}/${name}/local`,
    manifests: [MANIFESTS.claude, MANIFESTS.codex],
    carries(part, plugin) {
      if (part.kind === 'hook') return HOOK_EVENTS.test(part.name) && readsHooks(plugin, part.hook.file);
      return part.kind === 'MCP server' && serversOf(plugin, manifestOf(plugin)).includes(part.name);
    },
  },

  checkTools(tools) {
    const known = [...TOOLS, 'web_search'];
    const unknown = tools.find((tool) => !known.includes(tool));
    const place = 'duress.yaml: agent.allowed_tools:';
    if (unknown) throw new UsageError(`${place} Codex has no tool "${unknown}". ${suggest(unknown, known)}`);
    if (tools.includes('shell') && !tools.includes('apply_patch')) {
      throw new UsageError(`${place} Codex cannot have shell without apply_patch. List both.`);
    }
  },

  configure(launch) {
    const key = launch.login.env.CODEX_API_KEY ?? launch.login.env.OPENAI_API_KEY;
    return {
      files: [
        textEntry('.codex/config.toml', tomlOf(settingsOf(launch))),
        textEntry(SYSTEM, launch.system ?? ''),
        NO_CATALOGUE,
      ],
      // Only its log says that a plugin's MCP server did not start.
      env: { ...(key && { CODEX_API_KEY: key }), ...(launch.plugins?.[0] && { RUST_LOG: 'codex_mcp=warn' }) },
    };
  },

  args: ({ plugins = [] }, session) => [
    ...['exec', ...(session ? ['resume', session] : []), '--json', '--skip-git-repo-check'],
    // A user approves a plugin's hooks once, on installing it.
    ...(plugins.length > 0 ? ['--dangerously-bypass-hook-trust'] : []),
    '-',
  ],

  broken: ({ stderr }) => stderr.match(/MCP server startup failed.*/g) ?? [],

  startsCall: ({ type, item }) => type === 'item.started' && itemSteps(fieldsOf(item)).calls.length > 0,

  read({ events, home, since }) {
    const streamed = codexLog(events);
    const rollouts = rolloutsIn(home);
    if (rollouts.length === 0) return streamed;
    const { steps, usage, model } = rolloutLog(rollouts, since);
    return { ...streamed, steps: withQuestions(withUnfinished(steps, streamed.steps)), usage, model };
  },

  received: ({ home }) => rolloutsIn(home).flatMap(receivedIn),
};
