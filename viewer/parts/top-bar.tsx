import type { VNode } from 'preact';
import type { ProjectView } from '../../src/report/views/shapes.ts';
import { FILE_RUN, useApi } from '../api.ts';
import { href, type Route } from '../route.ts';
import { Tabs } from './basics.tsx';
import { words } from './status.tsx';

/** The pages whose evidence is that of one configuration. The choice goes along between them. */
const CONFIGURED = ['tests', 'instructions'];
const THEME = 'duress-theme';

/** A sandboxed frame, as CI services show a report in, has no storage. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

const root = document.documentElement.dataset;
root.theme = storage()?.getItem(THEME) ?? '';

function switchTheme(): void {
  const dark = root.theme ? root.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.theme = dark ? 'light' : 'dark';
  storage()?.setItem(THEME, root.theme);
}

export function TopBar({ route: { path, query } }: { route: Route }): VNode {
  const agents = useApi<ProjectView>('/project', ({ agents }) => agents.length === 0).data?.agents ?? [];
  const [area, owner, page = 'issues'] = path;
  const agent = area === 'agents' ? owner : agents[0]?.name;
  const current = area !== 'agents' ? 'runs' : page;
  const pages = agent === undefined ? [] : ['tests', 'issues', 'conversations', 'instructions'];
  const tabs = ['runs', ...pages].map((name): [string, string, boolean] => [
    words(name),
    name === 'runs'
      ? href([])
      : href(['agents', agent ?? '', name], { configuration: CONFIGURED.includes(name) ? query.configuration : null }),
    name === current,
  ]);
  const pick = (name: string): void => {
    location.hash = href(['agents', name, current]);
  };
  return (
    <header class="top">
      <div>
        <a class="brand" href={href([])}>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M2 7l4.5 5L2 17M22 7l-4.5 5L22 17M12 3v18" />
          </svg>
          Duress
        </a>
        {!FILE_RUN && <Tabs label="Main" tabs={tabs} />}
        <div class="tools">
          {agents.length > 1 && area === 'agents' ? (
            <select aria-label="Agent" value={agent} onChange={({ currentTarget }) => pick(currentTarget.value)}>
              {agents.map(({ name }) => (
                <option value={name}>{name}</option>
              ))}
            </select>
          ) : (
            agents.length === 1 && <span class="muted">{agent}</span>
          )}
          <button type="button" aria-label="Switch between light and dark" title="Light or dark" onClick={switchTheme}>
            ◐
          </button>
        </div>
      </div>
    </header>
  );
}
