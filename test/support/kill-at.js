// Preloaded into a Relay process. It dies by SIGKILL at KILL_AT = "before|after N [TYPE]": its Nth journal entry, of that type if one is named.
import { Database } from '../../dist/bundle/database.js';
import { Store } from '../../dist/bundle/store.js';

const [when, nth, wanted] = process.env.KILL_AT.split(' ');
const { append } = Store.prototype;
const { transaction } = Database.prototype;
let seen = 0;
let depth = 0;

Store.prototype.append = function (subject, type, ...rest) {
  if (!wanted || type === wanted) seen += 1;
  if (when === 'before' && seen === Number(nth)) process.kill(process.pid, 'SIGKILL');
  return append.call(this, subject, type, ...rest);
};

Database.prototype.transaction = function (work) {
  depth += 1;
  try {
    return transaction.call(this, work);
  } finally {
    depth -= 1;
    if (depth === 0 && seen >= Number(nth)) process.kill(process.pid, 'SIGKILL');
  }
};
