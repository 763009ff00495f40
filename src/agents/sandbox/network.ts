import { type AgentSpec, type CliType, isCliType } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { settingsOf } from '../../core/model.ts';

/** Where each CLI reaches its model and renews its login, unless the variable names another address. */
const MODEL_HOSTS: Record<CliType, { variable: string; hosts: string[] }> = {
  'claude-code': { variable: 'ANTHROPIC_BASE_URL', hosts: ['api.anthropic.com'] },
  codex: { variable: 'OPENAI_BASE_URL', hosts: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'] },
  'gemini-cli': {
    variable: 'GOOGLE_GEMINI_BASE_URL',
    hosts: ['generativelanguage', 'cloudcode-pa', 'oauth2'].map((name) => `${name}.googleapis.com`),
  },
};

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])(:|$)/i.test(host);

/** A URL's host, with its port even where that is the usual one. */
export const hostOf = ({ hostname, port, protocol }: URL): string =>
  `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;

/** Whether `name:port` is among the hosts. One that names no port stands for the web's two. */
export function allows(hosts: string[], target: string): boolean {
  const wanted = target.toLowerCase();
  if (!/^([\w.-]+|\[[\da-f:]+\]):\d+$/.test(wanted)) return false;
  return hosts
    .flatMap((host) => (/:\d+$/.test(host) ? host : [`${host}:80`, `${host}:443`]))
    .some((host) =>
      host.startsWith('*.') ? wanted.endsWith(host.slice(1).toLowerCase()) : wanted === host.toLowerCase(),
    );
}

/** The hosts that the agent's commands may reach, its CLI's model included. Undefined for any. */
export function hostsOf({ type, network, model = '' }: AgentSpec): string[] | undefined {
  const named = network === 'none' ? [] : network;
  if (!named || !isCliType(type)) return named;
  const { variable, hosts } = MODEL_HOSTS[type];
  const url = settingsOf(model).base_url ?? process.env[variable] ?? '';
  return [...named, ...(URL.canParse(url) ? [hostOf(new URL(url))] : hosts)];
}

function refuse(cause: string): never {
  throw new UsageError(`duress.yaml: agent.network ${cause}`);
}

/** Refuses a limit that the agent's own code would escape. */
export function checkNetwork({ type, network, mcp }: AgentSpec, runsModule: boolean): void {
  if (!network) return;
  if (type !== 'model' && !isCliType(type)) refuse(`cannot be enforced on an agent of type ${type}. Remove it.`);
  if (runsModule || mcp?.length) refuse('cannot be enforced on the tools of a module or an MCP server. Remove it.');
  const portless = [network].flat().find((host) => isLoopback(host) && !/:\d+$/.test(host));
  if (portless) refuse(`names ${portless} without a port. Write it like ${portless}:8080.`);
}

/** Refuses to run open where a limit was asked for. */
export function requireLimit({ network }: AgentSpec, unconfined: boolean, platform = process.platform): void {
  if (!network) return;
  if (unconfined) refuse('cannot be enforced with --unconfined. Leave out one of the two.');
  if (platform !== 'linux') refuse('can be enforced only on Linux. Run Duress there, as in a container, or remove it.');
}
