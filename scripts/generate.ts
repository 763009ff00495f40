// Writes schemas/ and docs/reference.md from the code. Run it with: npm run generate
import { writeFileSync } from 'node:fs';
import { editorSchemas } from './editor-schemas.ts';
import { reference } from './reference.ts';

const write = (path: string, text: string): void => writeFileSync(new URL(`../${path}`, import.meta.url), text);

for (const [name, schema] of Object.entries(editorSchemas()))
  write(`schemas/${name}`, `${JSON.stringify(schema, null, 2)}\n`);
write('docs/reference.md', reference());
