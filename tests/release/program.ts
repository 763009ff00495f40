import { join } from 'node:path';
import ts from 'typescript';

const ROOT = join(import.meta.dirname, '../..');
const FILE = join(import.meta.dirname, 'user-program.ts');
const { options } = ts.parseJsonConfigFileContent(
  ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile).config,
  ts.sys,
  ROOT,
);

const HEAD = `import * as duress from 'duress';
import type { Readable } from 'node:stream';
declare function given<T>(): T;
declare function is<T>(value: T): void;
`;
const OPAQUE = ['AbortSignal', 'Readable'];
const TYPES = {
  written: ['AgentFunction', 'Model', 'ScenarioInput', 'Transcript'],
  read: ['DryRun', 'DuressEvent', 'Model', 'Report', 'Scenario', 'Transcript'],
};
const ERRORS = ['UsageError', 'NoPermissionCheckerError', 'PermissionDeniedError'];

/** Compiles `text`, with `entry` as the module 'duress'. */
function compile(text, entry) {
  const settings = { ...options, noUnusedLocals: false, paths: { duress: [entry] } };
  const host = ts.createCompilerHost(settings);
  const { readFile } = host;
  host.readFile = (name) => (name === FILE ? text : readFile(name));
  const program = ts.createProgram([FILE], settings, host);
  return { program, file: program.getSourceFile(FILE), checker: program.getTypeChecker() };
}

export function errorsOf(text, entry) {
  const { program, file } = compile(text, entry);
  return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
    ({ start, messageText }) => {
      const line = text.split('\n')[file.getLineAndCharacterOfPosition(start).line];
      return `${line.slice(0, 200)}: ${ts.flattenDiagnosticMessageText(messageText, ' ').slice(0, 400)}`;
    },
  );
}

/** Writes code that uses a type in every way that it allows: `values` to hand one over, and `reads` to take one apart. */
function writer(checker) {
  const has = (type, flags) => (type.flags & flags) !== 0;
  const membersOf = (type) => (type.isUnion() ? type.types : [type]).filter((one) => !has(one, ts.TypeFlags.Undefined));
  const propertiesOf = (type) =>
    type.getProperties().map((symbol) => ({
      key: JSON.stringify(symbol.name),
      type: checker.getTypeOfSymbol(symbol),
      optional: has(symbol, ts.SymbolFlags.Optional),
    }));
  const isObject = (type) => has(type, ts.TypeFlags.Object | ts.TypeFlags.Intersection);
  const argumentsOf = (type) => checker.getTypeArguments(type);
  const parametersOf = (signature) => signature.parameters.map((symbol) => checker.getTypeOfSymbol(symbol));
  const seen = new Set();
  let names = 0;

  function values(type) {
    if (type.isUnion()) return membersOf(type).flatMap(values);
    if (has(type, ts.TypeFlags.Void)) return ['undefined'];
    if (has(type, ts.TypeFlags.Literal)) return [checker.typeToString(type)];
    if (!isObject(type) || OPAQUE.includes(type.symbol?.name)) return [`given<${checker.typeToString(type)}>()`];
    if (type.symbol?.name === 'Promise')
      return values(argumentsOf(type)[0]).map((value) => `Promise.resolve(${value})`);
    if (checker.isTupleType(type)) return [`[${argumentsOf(type).map((part) => values(part)[0])}]`];
    if (checker.isArrayType(type)) return values(argumentsOf(type)[0]).map((value) => `[${value}]`);
    const [signature] = type.getCallSignatures();
    if (signature) {
      const parameters = parametersOf(signature).map((part) => [`v${names++}`, part]);
      const body = parameters.flatMap(([name, part]) => reads(name, part)).join('\n');
      const results = values(signature.getReturnType());
      return [
        ...results.map((value) => `() => (${value})`),
        `(${parameters.map(([name]) => name)}) => {\n${body}\nreturn ${results[0]}; }`,
      ];
    }
    if (type.getStringIndexType()) return values(type.getStringIndexType()).map((value) => `{ key: ${value} }`);
    const entries = propertiesOf(type).map((one) => ({
      ...one,
      all: values(one.type).map((value) => `${one.key}: ${value}`),
    }));
    const others = (key) => entries.filter((one) => !one.optional && one.key !== key).map(({ all }) => all[0]);
    return [
      ...new Set([
        `{ ${others()} }`,
        ...entries.flatMap(({ key, all }) => all.map((entry) => `{ ${[...others(key), entry]} }`)),
      ]),
    ];
  }

  /** The condition that tells one object of a union from the rest, if there is one. */
  function narrowing(name, type, siblings) {
    const tag = propertiesOf(type).find((one) => one.type.isStringLiteral());
    if (tag) return `${name}[${tag.key}] === ${checker.typeToString(tag.type)}`;
    const own = type
      .getProperties()
      .find((one) => siblings.every((other) => other === type || !other.getProperty(one.name)));
    return own ? `'${own.name}' in ${name}` : null;
  }

  function reads(value, type) {
    if (has(type, ts.TypeFlags.Unknown | ts.TypeFlags.Any | ts.TypeFlags.Void)) return [`void ${value};`];
    const all = type.isUnion() ? type.types : [type];
    const objects = all.filter(isObject);
    if (objects.length === 0 || OPAQUE.includes(objects[0].symbol?.name)) {
      // A list of words or events may grow, so each old one is compared with, and the whole is only a string.
      const wide = new Set(all.map((one) => checker.typeToString(checker.getBaseTypeOfLiteralType(one))));
      const words = all
        .filter((one) => one.isStringLiteral())
        .map((one) => `void (${value} === ${checker.typeToString(one)});`);
      return [`is<${[...wide].join(' | ')}>(${value});`, ...words];
    }
    const name = `v${names++}`;
    const inside = (lines, condition = 'true') => [`{ const ${name} = ${value}; if (${condition}) {`, ...lines, '} }'];
    const present = objects.length < all.length ? `${name} && typeof ${name} !== 'string'` : 'true';
    if (objects.length > 1) {
      const shared = objects[0].getProperties().filter((one) => objects.every((other) => other.getProperty(one.name)));
      const each = objects.flatMap((one) => {
        const condition = narrowing(name, one, objects);
        return condition ? [`if (${condition}) {`, ...reads(name, one), '}'] : [];
      });
      return inside([...shared.map((one) => `void ${name}['${one.name}'];`), ...each], present);
    }
    const [object] = objects;
    const [signature] = object.getCallSignatures();
    if (signature) {
      const call = `${name}(${parametersOf(signature).map((part) => values(part)[0])})`;
      return inside(reads(call, signature.getReturnType()), present);
    }
    if (object.symbol?.name === 'Promise') return inside(reads(`(await ${name})`, argumentsOf(object)[0]), present);
    if (checker.isTupleType(object))
      return inside(
        argumentsOf(object).flatMap((part, at) => reads(`${name}[${at}]`, part)),
        present,
      );
    const item = checker.isArrayType(object)
      ? argumentsOf(object)[0]
      : object.getProperties().length === 0 && object.getStringIndexType();
    if (item)
      return inside(
        [`for (const ${name}item of Object.values(${name})) {`, ...reads(`${name}item`, item), '}'],
        present,
      );
    // The depths of a type are read once. Wherever it comes again, its keys are enough.
    const read = seen.has(object) ? (field) => [`void ${field};`] : reads;
    seen.add(object);
    return inside(
      propertiesOf(object).flatMap((one) => read(`${name}[${one.key}]`, one.type)),
      present,
    );
  }

  return { values, reads, propertiesOf, argumentsOf };
}

/** The type of each expression, as `entry` declares it. */
function typesOf(expressions, entry) {
  const { file, checker } = compile(HEAD + expressions.map((one, at) => `const t${at} = ${one};`).join('\n'), entry);
  const types = file.statements
    .filter(ts.isVariableStatement)
    .map(({ declarationList }) => checker.getTypeAtLocation(declarationList.declarations[0].name));
  return { types, ...writer(checker) };
}

/** A program that gives each of `functions` every option that `entry` declares, and reads every field of each result. */
export function programFor(entry, functions) {
  const slots = [
    ...functions.map((name) => `Parameters<typeof duress.${name}>`),
    ...TYPES.written.map((name) => `[duress.${name}]`),
  ];
  const inputs = typesOf(
    slots.map((slot) => `given<${slot}>()`),
    entry,
  );
  const given = inputs.types.map((tuple) => inputs.argumentsOf(tuple).map(inputs.values));
  const writes = given.flatMap((parameters, at) =>
    parameters.flatMap((all, index) => all.map((value) => `is<${slots[at]}[${index}]>(${value});`)),
  );

  const calls = functions.flatMap((name, at) => {
    const least = given[at].map(([first]) => first);
    const dry = given[at].at(-1).find((value) => value.includes('"dryRun": true'));
    const needed = least.slice(0, inputs.types[at].target.minLength);
    return [needed, least, ...(dry ? [[...least.slice(0, -1), dry]] : [])].map(
      (all) => `(await duress.${name}(${all}))`,
    );
  });
  const results = [
    ...new Set(calls),
    ...TYPES.read.map((name) => `given<duress.${name}>()`),
    'given<duress.PermissionDeniedError>().action',
    'duress.MAX_REVISION_CYCLES',
  ];
  const outputs = typesOf(results, entry);
  const reads = outputs.types.map((type, at) =>
    [`void (async () => {`, ...outputs.reads(results[at], type), '});'].join('\n'),
  );
  const errors = ERRORS.map(
    (name) =>
      `is<Error>(new duress.${name}(${{ UsageError: "'a'", PermissionDeniedError: "{ action: 'write' }, 'a'" }[name] ?? ''}));`,
  );
  return [HEAD, ...writes, ...reads, ...errors].join('\n');
}
