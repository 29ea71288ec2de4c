import { NO_PROOF } from '../support/owner.js';

export const HIDDEN_WORD = 'unseen-4471';

/** Settings for the shop under which each test/*.t is a test too. */
export const DRAFTING = {
  policy: {
    ...NO_PROOF,
    test: `{ sh test/run.sh | tail -n 1; n=1
for f in test/*.t; do [ -f "$f" ] || continue; n=$((n+1)); sh "$f" && echo "ok $n - $f" || echo "not ok $n - $f"; done
echo "1..$n"; } >"$RELAY_REPORT"; ! grep -q '^not' "$RELAY_REPORT"\n`,
    report: 'tap',
    tests: ['test/**'],
  },
};

export function draftTests(name: string) {
  return [
    { path: `test/${name}.t`, content: `test -f src/${name}\n` },
    { path: `test/${HIDDEN_WORD}.t`, content: `grep -q ${name} src/${name} # ${HIDDEN_WORD}\n`, hidden: true },
  ];
}

/** A planner's answer that has the shop stock something. */
export function draftOf(name: string, more: object = {}) {
  const spec = { goal: `Stock ${name}.`, done: [`${name} is in stock`], scope: ['src/**'], tests: draftTests(name) };
  return { status: 'planned', spec: { ...spec, context: `Do this:\nRUN echo ${name} >src/${name}`, ...more } };
}
