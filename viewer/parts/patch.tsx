import type { VNode } from 'preact';
import type { FileChange } from '../../src/report/views/shapes.ts';

const LONG = 60;

function filesOf(patch: string): FileChange[] {
  return patch
    .split(/^(?=diff --git )/m)
    .filter((file) => file.trim())
    .map((file) => {
      const lines = file.replace(/\n$/, '').split('\n');
      const name = /^diff --git .* "?b\/(.*?)"?$/.exec(lines[0] ?? '')?.[1];
      const hunk = lines.findIndex((line) => line.startsWith('@@'));
      return { name: name ?? 'Changes', lines: lines.slice(hunk >= 0 ? hunk : name ? 1 : 0) };
    });
}

/** Lines as written. Those of a diff start with `+`, `-`, `@` or a space. */
export function Lines({ lines }: { lines: string[] }): VNode {
  const kinds: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };
  return (
    <pre class="verbatim">
      {lines.map((line) => (
        <span class={kinds[line.charAt(0)]}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}

/** Changed files. A long one is folded. */
export function Changes({ files }: { files: FileChange[] }): VNode {
  return (
    <>
      {files.map(({ name, lines }) => (
        <details class="patch" open={lines.length <= LONG}>
          <summary>
            <code>{name}</code>{' '}
            <span class="muted">
              +{lines.filter((line) => line[0] === '+').length} −{lines.filter((line) => line[0] === '-').length}
            </span>
          </summary>
          <Lines lines={lines} />
        </details>
      ))}
    </>
  );
}

export function Patch({ patch }: { patch: string }): VNode {
  return <Changes files={filesOf(patch)} />;
}
