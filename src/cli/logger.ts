import { destination, type Logger, pino } from 'pino';
import { titleOf } from '../model/need.js';
import { oneLine } from '../model/text.js';
import { note, styled } from './output.js';

/** To standard error: JSON lines for a program or a journal, short lines for a person. */
export function makeLogger(): Logger {
  const options = { base: null, timestamp: pino.stdTimeFunctions.isoTime };
  if (process.stderr.isTTY) return pino(options, { write: (line) => showEntry(JSON.parse(line)) });
  // A log that cannot be written, as on a full disk, must not end the daemon.
  return pino(
    options,
    destination({ fd: 2, sync: true, maxLength: 1_000_000 }).on('error', () => {}),
  );
}

function showEntry(entry: {
  time: string;
  level: number;
  msg: string;
  job?: string;
  spec?: string;
  attempt?: number;
  outcome?: string;
}): void {
  const about = entry.spec
    ? `${entry.spec}${entry.attempt ? `/${entry.attempt}` : ''} `
    : entry.job
      ? `${titleOf({ subject: entry.job })} `
      : '';
  const message = oneLine(entry.outcome ? `${entry.outcome}: ${entry.msg}` : entry.msg, 400);
  const time = new Date(entry.time).toTimeString().slice(0, 8);
  note(styled('dim', `${time} `), styled('bold', about), entry.level >= 40 ? styled('yellow', message) : message);
}
