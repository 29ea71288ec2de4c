import type { Tokens } from '../gateway/apis/api.js';
import type { Fault } from '../gateway/faults.js';
import { priceOf, usageOf } from '../gateway/meter.js';
import type { CallReport } from '../gateway/model-route.js';
import type { Usage } from '../model/formats.js';
import { NO_USAGE, totalUsage } from '../model/usage.js';
import type { AgentTask } from './task.js';
import { CLI_RETRIES } from './vendors/vendor.js';

/** A rate limit that resets sooner than this is left for the CLI to sit out. */
const SHORT_WAIT_MS = 10_000;

/** Keeps account of one run's model calls, and says when there is no point in letting it go on. */
export class ModelCalls {
  usage: Usage = NO_USAGE;
  /** The latest call's, if it failed. */
  fault: Fault | undefined;
  /** Whether the agent gave up on the latest call, or was stopped, before its reply had ended. */
  leftWaiting = false;
  readonly #stopping = new AbortController();
  readonly stop: AbortSignal = this.#stopping.signal;
  readonly #outputByModel = new Map<string, number>();
  #failuresInARow = 0;
  #chargeError: unknown;

  constructor(
    private readonly task: Pick<AgentTask, 'prices' | 'spending'>,
    private readonly configuredModel: string | undefined,
  ) {}

  /** The one that wrote most. A CLI also calls small models for chores. */
  get model(): string | undefined {
    return [...this.#outputByModel].sort(([, a], [, b]) => b - a)[0]?.[0] ?? this.configuredModel;
  }

  readonly refusal = (): string | undefined => {
    if (this.stop.aborted) return 'This run is being stopped.';
    const detail = this.task.spending.exhausted();
    if (detail) this.#stopFor({ kind: 'over_budget', detail });
    return detail;
  };

  readonly report = ({ model, tokens, answered, fault }: CallReport): void => {
    if (tokens) this.charge(model, tokens);
    if (this.stop.aborted) return;
    if (tokens || fault) this.leftWaiting = !answered && !fault;
    if (answered) [this.fault, this.#failuresInARow] = [undefined, 0];
    if (!fault) return;
    this.fault = fault;
    if (fault.kind === 'rejected') return;
    this.#failuresInARow += 1;
    // A 403 may concern only the model that was asked for.
    const hopeless = fault.kind === 'bad_key' && fault.status !== 403;
    const longWait = (fault.retryAt?.getTime() ?? 0) > Date.now() + SHORT_WAIT_MS;
    if (hopeless || longWait || this.#failuresInARow > CLI_RETRIES) this.#stopFor(fault);
  };

  charge(model: string, tokens: Tokens): void {
    const usage = usageOf(tokens, priceOf(this.task.prices, model, this.configuredModel));
    this.usage = totalUsage([this.usage, usage]);
    if (/^[\w.:/@-]{1,100}$/.test(model)) {
      this.#outputByModel.set(model, (this.#outputByModel.get(model) ?? 0) + tokens.output);
    }
    try {
      this.task.spending.record(usage);
    } catch (error) {
      // Spending that cannot be recorded cannot be capped.
      this.#chargeError ??= error;
      this.#stopping.abort();
    }
  }

  throwIfUncharged(): void {
    if (this.#chargeError) throw this.#chargeError;
  }

  #stopFor(fault: Fault): void {
    this.fault = fault;
    this.#stopping.abort();
  }
}
