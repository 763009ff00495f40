import { isRecord, stringsIn } from '../core/fields.ts';
import type { Plan } from '../core/plan.ts';
import { hooksOf, jsonAt, MANIFESTS, SERVERS_FILE } from '../core/plugin.ts';
import { literal } from '../core/text.ts';

const HIDDEN = '[address]';

/** The rest of a URL, less the punctuation of the sentence that it stands in. */
const REST = String.raw`[^\s"'<>\\\`]*[^\s"'<>\\\`.,;:)]`;
const URLS = new RegExp(String.raw`\b(?:https?|wss?|postgres(?:ql)?|rediss?)://${REST}`, 'gi');
const ANY_ADDRESS = new RegExp(
  [
    URLS.source,
    String.raw`\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?`,
    String.raw`\blocalhost:\d+`,
    String.raw`\b(?:[a-z\d-]{1,63}\.){1,8}(?:internal|local|lan|corp|com|net|org|io|dev|ai|cloud)(?!\.?[\w-])(?::\d+)?`,
    // What a system's error names may be a bare word, or an IPv6 address.
    String.raw`(?<=\b(?:E(?:CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT|HOSTUNREACH|NETUNREACH)|worker on|Host:|attempted address(?:es)?:) |\bDNS:)${REST}`,
  ].join('|'),
  'gi',
);

/** These hold what users wrote and what agents did. An address there may be the evidence, and is no error's. */
const CONTENT = new Set([
  'steps',
  'diff',
  'evidence',
  'side_findings',
  'excuses',
  'scenario',
  'name',
  'documents',
  'files',
]);

/** A host with a dot in it is hidden wherever it stands. A bare word, or this machine, only with a port or a scheme. */
function patternOf(address: string): string[] {
  if (!URL.canParse(address)) return [];
  const { host, hostname, port } = new URL(address);
  const isDistinct = hostname.includes('.') && !hostname.startsWith('127.');
  const scheme = `(?:[a-z]+://(?:[^\\s/@]*@)?)${isDistinct || port ? '?' : ''}`;
  const place = isDistinct ? `${literal(hostname)}(?::\\d+)?` : literal(host);
  return [`(?<![\\w-])${scheme}${place}(?![\\w-])(?:[/?]${REST})?`];
}

/** Gives a copy of a JSON value without the addresses of a run's agents, plugins and models, and with none at all in an error. */
export function addressHider({ arms, judge, customer, author, given }: Plan): <T>(value: T, isContent?: boolean) => T {
  const agents = arms.map(({ agent: { tool_definitions: _, tool_results: __, ...settings } }) => settings);
  const plugins = [...new Set(arms.flatMap(({ pack }) => pack.plugins ?? []))].map((plugin) => [
    hooksOf(plugin),
    jsonAt(plugin, SERVERS_FILE),
    Object.values(MANIFESTS).map((manifest) => jsonAt(plugin, manifest).mcpServers),
  ]);
  const addresses = [
    ...stringsIn([agents, plugins, judge, customer, author, given]).flatMap((text) => text.match(URLS) ?? []),
    ...agents.flatMap(({ network }) => (Array.isArray(network) ? network : [])).map((host) => `http://${host}`),
  ];
  const known = new RegExp([...new Set(addresses.flatMap(patternOf))].join('|') || '(?!)', 'gi');
  function hide(value: unknown, isContent = false): unknown {
    if (typeof value === 'string') {
      const rest = value.replace(known, HIDDEN);
      return isContent ? rest : rest.replace(ANY_ADDRESS, HIDDEN);
    }
    if (Array.isArray(value)) return value.map((item) => hide(item, isContent));
    if (!isRecord(value)) return value;
    const within = (key: string): boolean =>
      value.error !== true && (isContent || CONTENT.has(key) || !!value.verbatim);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hide(item, within(key))]));
  }
  return <T>(value: T, isContent?: boolean): T => hide(value, isContent) as T;
}
