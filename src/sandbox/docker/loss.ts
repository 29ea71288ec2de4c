import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvironmentError } from '../../model/errors.js';
import { KILLED } from '../container/supervisor/protocol.js';
import type { RunResult } from '../sandbox.js';
import type { Engine } from './engine.js';

interface EngineEvent {
  Action: string;
  Actor: { Attributes: Record<string, string> };
}

/** The engine reports a death a moment after the connection has closed. */
async function lastEvents(engine: Engine, id: string): Promise<EngineEvent[]> {
  for (let tries = 30; ; tries--) {
    const lines = await engine.call('say what became of a container', async (docker) =>
      text(await docker.getEvents({ since: 1, until: Date.now() / 1000, filters: { container: [id] } })),
    );
    const events: EngineEvent[] = lines.match(/.+/g)?.map((line) => JSON.parse(line)) ?? [];
    if (tries === 0 || events.some(({ Action }) => Action === 'die')) return events;
    await sleep(100);
  }
}

/** A container that dies by a signal which the engine did not send was ended from within, as by `kill -9 -1`. */
export async function explainLoss(engine: Engine, id: string, reason: string): Promise<RunResult> {
  const events = await lastEvents(engine, id);
  const find = (action: string): EngineEvent | undefined => events.find(({ Action }) => Action === action);
  if (find('kill')) {
    throw new EnvironmentError("The Docker engine stopped the sandbox's container, as it does when it restarts.");
  }
  if (Number(find('die')?.Actor.Attributes.exitCode) === KILLED) {
    return { exitCode: KILLED, stopped: find('oom') && 'memory' };
  }
  throw new EnvironmentError(`Relay lost the sandbox's container: ${reason}.`);
}
