import type { VNode } from 'preact';
import type { ProjectView } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { here } from '../route.ts';
import { Choice } from './form.tsx';

/** Null when the agent cannot be run here, and undefined until that is known. */
export function useConfigurations(agent: string): string[] | null | undefined {
  const agents = useApi<ProjectView>('/project').data?.agents;
  return agents && (agents.find(({ name }) => name === agent)?.configurations ?? null);
}

interface Props {
  agent: string;
  value?: string;
  onChange?(event: Event & { currentTarget: HTMLSelectElement }): void;
}

/** A form's field. An agent with no configurations has none. */
export function ConfigurationField({ agent, ...field }: Props): VNode | null {
  const names = useConfigurations(agent) ?? [];
  if (names.length === 0 && !field.value) return null;
  const options = ['', ...names].map((name): [string, string] => [name, name || 'Default']);
  return <Choice label="Configuration" name="configuration" options={options} {...field} />;
}

/** Picks whose evidence the page shows, in `?configuration=`. */
export function ConfigurationPicker(props: Omit<Props, 'onChange'>): VNode {
  return (
    <div class="picker">
      <ConfigurationField
        {...props}
        onChange={({ currentTarget }) => location.assign(here({ configuration: currentTarget.value, offset: null }))}
      />
    </div>
  );
}
