import type { Service } from '../model/formats.js';
import { shellQuote } from '../model/text.js';

/** The exit status of a run whose command never started, because a service did not. */
export const SERVICE_FAILED = 125;

const READY_SECONDS = 120;

/** Starts the services one after another, each once the last is ready, then runs `command`. They end with the run. */
export function withServices(services: readonly Service[], folder: string, command: string): string {
  if (services.length === 0) return command;
  const starts = services.map((service, index) => start(service, `/tmp/relay-service-${index + 1}`));
  return `(cd ${shellQuote(folder)} || exit\n${starts.join('')}) </dev/null || exit ${SERVICE_FAILED}\n${command}`;
}

/** A service may stay in the foreground, or put itself in the background and exit 0. */
function start({ name, run, ready }: Service, files: string): string {
  const launch = `{ sh -c ${shellQuote(run)} || echo "exited with status $?" >${files}.failed; } >${files}.log 2>&1 &\n`;
  if (ready === undefined) return launch;
  return `${launch}{ sleep ${READY_SECONDS}; echo 'was not ready after ${READY_SECONDS} seconds' >${files}.failed; } >/dev/null 2>&1 &
until sh -c ${shellQuote(ready)} >${files}.ready 2>&1; do
  if [ -s ${files}.failed ]; then
    printf 'relay: the service %s %s:\\n' ${shellQuote(name)} "$(cat ${files}.failed)" >&2
    tail -q -n 20 ${files}.log ${files}.ready >&2
    exit 1
  fi
  sleep 0.05
done
`;
}
