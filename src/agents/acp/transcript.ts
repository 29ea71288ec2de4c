import { type Json, objectAt, objectsIn } from '../../gateway/apis/api.js';

const MAX_OPEN_CALLS = 1000;

/** Turns a session's updates into plain text. Messages arrive a few words at a time, and are joined again. */
export class Transcript {
  /** The kind of message whose line is unfinished. */
  #within: unknown;
  /** What has been said of each tool call that is under way. */
  readonly #shown = new Map<unknown, string>();

  add(update: Json): string {
    const { sessionUpdate: kind } = update;
    if (kind === 'agent_message_chunk' || kind === 'agent_thought_chunk') {
      const text = textOf(objectAt(update.content).text);
      const before = kind === this.#within ? '' : this.#lines([]);
      this.#within = kind;
      return before + text;
    }
    return kind === 'tool_call' || kind === 'tool_call_update' ? this.#lines(this.#describeCall(update)) : '';
  }

  end(error: Json): string {
    return this.#lines([textOf(error.message) && `error: ${error.message}`]);
  }

  #describeCall({ toolCallId: id, title, status, rawInput, content }: Json): string[] {
    const command = textOf(objectAt(rawInput).command);
    const shown = this.#shown.get(id);
    // A call that is pending may not have its arguments yet.
    const heading = command ? `$ ${command}` : shown || status === 'pending' ? '' : textOf(title);
    const isOver = status === 'completed' || status === 'failed';
    if (isOver) this.#shown.delete(id);
    else if (heading && this.#shown.size < MAX_OPEN_CALLS) this.#shown.set(id, heading.slice(0, 1000));
    const results = isOver ? objectsIn(content).map((part) => textOf(objectAt(part.content).text ?? part.path)) : [];
    return [heading.slice(0, 1000) === shown ? '' : heading, ...results];
  }

  #lines(lines: string[]): string {
    const text = lines.filter(Boolean).map((line) => `${line.trimEnd()}\n`);
    const before = this.#within ? '\n' : '';
    this.#within = undefined;
    return before + text.join('');
  }
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
