// Renders the manual's two generated pages. scripts/generate-docs.js writes them, and a test compares them.

/** The text of each generated page, by its path. */
export function referencePages(program, schemas) {
  return { 'docs/commands.md': commandsPage(program), 'docs/keys.md': keysPage(schemas) };
}

function commandsPage(program) {
  const groups = new Map();
  for (const command of visibleCommands(program)) {
    const title = command.helpGroup().replace(/:$/, '') || 'Other';
    groups.set(title, [...(groups.get(title) ?? []), command]);
  }
  const link = (command) => `[${code(command.name())}](#relay-${command.name()})`;
  return blocks(
    banner('src/cli/'),
    '# Commands',
    'This page lists every command and option. `relay COMMAND --help` prints the same in a terminal.',
    table(
      ['Group', 'Commands'],
      [...groups].map(([title, commands]) => [title, commands.map(link).join(', ')]),
    ),
    'These options go with any command:',
    parameters(program),
    'A command exits 0 when it is done, 1 when a gate said no, 2 on bad input, and 3 when the machine cannot do the work.\n' +
      '[Troubleshooting](troubleshooting.md) explains the common messages.',
    ...[...groups].flatMap(([title, commands]) => [`## ${title}`, ...commands.flatMap(commandSection)]),
  );
}

function commandSection(command) {
  const help = command.createHelp();
  const name = pathOf(command);
  const usage = help.commandUsage(command);
  const examples = examplesOf(command);
  return [
    `### ${code(name)}`,
    `${code(usage)}: ${prose(command.description())}.`,
    parameters(command),
    examples && `\`\`\`sh\n${examples}\n\`\`\``,
    ...visibleCommands(command).flatMap(commandSection),
  ];
}

function pathOf(command) {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

function visibleCommands(parent) {
  const visible = parent.createHelp().visibleCommands(parent);
  return visible.filter((command) => parent.commands.includes(command));
}

function parameters(command) {
  const help = command.createHelp();
  const options = help.visibleOptions(command).filter(({ long }) => long !== '--help');
  const rows = [
    ...help.visibleArguments(command).map((one) => [code(one.name()), prose(help.argumentDescription(one))]),
    ...options.map((one) => [
      code(one.flags),
      prose(help.optionDescription(one)) + (one.mandatory ? ' (required)' : ''),
    ]),
  ];
  return rows.length > 0 && table(['Argument or option', 'Meaning'], rows);
}

/** Commander gives added help text only to those who listen for it. */
function examplesOf(command) {
  let text = '';
  command.emit('afterHelp', { command, error: false, write: (more) => (text += more) });
  return text.split('Examples:\n')[1]?.replace(/^ {2}/gm, '').trimEnd();
}

function keysPage({ relay, spec }) {
  const { agent } = relay.definitions;
  const resolve = (schema) => (schema.$ref?.startsWith('#') ? relay.definitions[schema.$ref.split('/').pop()] : schema);
  const choicesOf = (schema) => (resolve(schema).anyOf ?? [schema]).map(resolve);

  /** What a value may be, in words. */
  const valueFor = (schema) => {
    if (schema === agent) return '[agent](#an-agent)';
    if (schema.enum) return schema.enum.map(code).join(', ');
    if (schema.type === 'array') return resolve(schema.items) === agent ? 'a list of agents' : 'list';
    if (schema.type === 'object')
      return schema.additionalProperties.$ref ? 'map of [agents](#an-agent)' : schema.properties ? 'keys below' : 'map';
    const range = schema.maximum === undefined ? '' : `, ${schema.minimum} to ${schema.maximum}`;
    return schema.type && `${{ string: 'text', boolean: '`true`, `false`' }[schema.type] ?? schema.type}${range}`;
  };

  /** The keys of an object, with those of the objects within it. */
  const rowsOf = (parent, prefix = '') =>
    Object.entries(parent.properties).flatMap(([key, written]) => {
      const name = prefix + key;
      const description = written.description ?? resolve(written).description;
      if (!description) throw new Error(`The key ${name} has no description in its schema.`);
      const [meaning, usual = ''] = description.split(/ ?Default: /);
      const choices = choicesOf(written);
      const [first] = choices;
      const [inner, step] = first.items
        ? [first.items, '[].']
        : first.additionalProperties
          ? [first.additionalProperties, '.NAME.']
          : [first, '.'];
      const cells = [
        code(name),
        choices.map(valueFor).filter(Boolean).join(' or '),
        parent.required?.includes(key) ? '**required**' : prose(usual.replace(/\.$/, '')),
        prose(meaning),
      ];
      return [{ name, cells }, ...(inner.properties && inner !== agent ? rowsOf(inner, name + step) : [])];
    });

  const keys = (rows) =>
    table(
      ['Key', 'Value', 'Default', 'Meaning'],
      rows.map(({ cells }) => cells),
    );
  const rows = rowsOf(relay);
  const below = (section) => rows.filter(({ name }) => name.startsWith(`${section}.`));
  const top = rows.filter(({ name }) => !name.includes('.'));
  return blocks(
    banner('schemas/'),
    '# Configuration keys',
    'This page lists every key of `relay.yaml` and of a spec. [Configuration](configuration.md) and [Specs](specs.md) have examples.\n' +
      'A key with no default is empty or off until you set it. A required key within a section is needed only if you write that section.\n' +
      'In a name, `[]` stands for each item of a list, and `NAME` for a name of your choice.',
    '## `relay.yaml`',
    keys(top),
    ...top.flatMap(({ name }) => (below(name).length > 0 ? [`### ${code(name)}`, keys(below(name))] : [])),
    '### An agent',
    'A name alone, as in `worker: claude`, is short for `{ agent: claude }`. [Agents](agents.md) has examples.',
    keys(rowsOf(agent)),
    '## A spec',
    keys(rowsOf(spec)),
  );
}

function banner(source) {
  return `<!-- Generated from ${source} by \`npm run docs\`. Edit the source, not this page. -->`;
}

function blocks(...parts) {
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

function table(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

function code(text) {
  return `\`${text}\``;
}

/** Outside code spans, Markdown would take `<id>` for a tag and `*` for emphasis. */
function prose(text) {
  return text.replace(/`[^`]*`|[<*]/g, (match) => (match.length > 1 ? match : `\\${match}`));
}
