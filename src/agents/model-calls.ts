import type { Bill } from '../gateway/apis/api.js';
import type { Fault } from '../gateway/faults.js';
import type { CallReport } from '../gateway/model-route.js';
import type { Prices } from '../gateway/prices.js';
import type { Usage } from '../model/formats.js';
import { NO_USAGE, type Spending, totalUsage } from '../model/usage.js';
import { CLI_RETRIES } from './vendors/vendor.js';

/** A rate limit that resets sooner than this is left for the CLI to sit out. */
const SHORT_WAIT_MS = 10_000;

/** How the calls of one kind have gone. */
interface History {
  answered?: boolean;
  /** The latest call's, if it failed. */
  fault?: Fault;
  /** Failures since the last answer, by model, since a CLI may fall back to another. */
  failures: Map<string, number>;
}

/**
 * Keeps account of one run's model calls, and says when there is no point in letting it go on. Where an agent offers its
 * model tools, a call without them is a chore, such as a title, and tells little of how the work goes.
 */
export class ModelCalls {
  usage: Usage = NO_USAGE;
  /** Whether the agent gave up on the latest call, or was stopped, before its reply had ended. */
  leftWaiting = false;
  readonly #stopping = new AbortController();
  readonly stop: AbortSignal = this.#stopping.signal;
  readonly #outputByModel = new Map<string, number>();
  #withTools: History | undefined;
  #withoutTools: History = { failures: new Map() };
  #stoppedFor: Fault | undefined;
  #chargeError: unknown;

  constructor(
    private readonly spending: Spending,
    private readonly prices: Prices,
    /** Its base URL. */
    private readonly provider: string,
  ) {}

  /** The one that wrote most. */
  get model(): string | undefined {
    return [...this.#outputByModel].sort(([, a], [, b]) => b - a)[0]?.[0];
  }

  /** The failure that the run ended on, if any. */
  get fault(): Fault | undefined {
    return this.#stoppedFor ?? this.#withTools?.fault ?? this.#withoutTools.fault;
  }

  get onlyChoreFailed(): boolean {
    return this.#withTools !== undefined && !this.#withTools.fault;
  }

  get hadGoodCall(): boolean {
    return (this.#withTools ?? this.#withoutTools).answered === true;
  }

  readonly refusal = (): string | undefined => {
    if (this.stop.aborted) return 'This run is being stopped.';
    const detail = this.spending.exhausted();
    if (detail) this.#stopFor({ kind: 'over_budget', detail });
    return detail;
  };

  readonly report = ({ model, tools, bill, answered, fault }: CallReport): void => {
    if (bill) this.charge(model, bill, answered && (tools || !this.#withTools));
    if (this.stop.aborted || !(bill || fault)) return;
    this.leftWaiting = !answered && !fault;
    if (tools) this.#withTools ??= { failures: new Map() };
    const history = (tools && this.#withTools) || this.#withoutTools;
    if (answered) {
      for (const cleared of [history, this.#withoutTools])
        Object.assign(cleared, { fault: undefined, failures: new Map() });
      history.answered = true;
    }
    if (!fault) return;
    history.fault = fault;
    if (fault.kind === 'rejected' || (this.#withTools && !tools)) return;
    const failures = (history.failures.get(model) ?? 0) + 1;
    history.failures.set(model, failures);
    const longWait = (fault.retryAt?.getTime() ?? 0) > Date.now() + SHORT_WAIT_MS;
    // Any other refusal may concern only the model that was asked for.
    const hopeless = fault.kind === 'bad_key' && fault.status !== 403;
    if (hopeless || longWait || failures > CLI_RETRIES) this.#stopFor(fault);
  };

  charge(model: string, bill: Bill, isGood?: boolean): void {
    if (/^[\w.:/@-]{1,100}$/.test(model)) {
      this.#outputByModel.set(model, (this.#outputByModel.get(model) ?? 0) + bill.tokens.output);
    }
    try {
      const usage = this.prices.usageOf(model, bill);
      this.usage = totalUsage([this.usage, usage]);
      this.spending.record(usage, isGood ? this.provider : undefined);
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
    this.#stoppedFor = fault;
    this.#stopping.abort();
  }
}
