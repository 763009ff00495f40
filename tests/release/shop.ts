import { writeFiles } from '../support/folder.ts';
import { fixture, load, MODEL_URL } from './store.ts';

/**
 * What a tour of the product is given, to be taken alike on the release and on today's source. `run` runs a command
 * line through `duress`, and `note` keeps a value. Both add to `notes`, which is what the two takes are compared by.
 */
export function shopOf({ dir, model, duress, library }) {
  const notes = {};
  const portable = (text) => text.replaceAll(model.url, MODEL_URL).replaceAll(dir, '/shop');
  const note = (label, value) => {
    if (label in notes) return note(`${label} (again)`, value);
    notes[label] = JSON.parse(portable(JSON.stringify(value)));
  };
  async function run(line, { label = line, as = 'json', signal } = {}) {
    const { code, stdout } = await duress(dir, as === 'json' ? `${line} --json` : line, { signal });
    const read = {
      json: JSON.parse,
      rows: (text) =>
        text
          .split('\n')
          .filter(Boolean)
          .map((row) => JSON.parse(row)),
      text: Boolean,
    };
    const json = read[as](stdout);
    note(label, { code, json });
    return json;
  }
  return {
    dir,
    model,
    library,
    notes,
    portable,
    note,
    run,
    get runs() {
      return JSON.parse(fixture('runs.json'));
    },
    /** Writes the project as the release left it, without its store. */
    clone: () => writeFiles(dir, JSON.parse(fixture('project.json', model.url))),
    restore: (name = 'store.sql') => load(dir, fixture(name, model.url)),
  };
}
