import { expect, test } from 'vitest';
import { LargeMap, LargeSet } from '../../src/host/large-collections.js';

test('collections of several parts hold what a Map and a Set would, in the same order', () => {
  const [map, plainMap, set, plainSet] = [new LargeMap(), new Map(), new LargeSet(), new Set()];
  for (let step = 0; step < 200_000; step += 1) {
    const key = (step * 7919) % 150_001;
    for (const one of [map, plainMap]) one.set(key, (one.get(key) ?? 0) + 1);
    for (const one of [set, plainSet]) step % 9 === 0 ? one.delete(key) : one.add(key);
  }
  expect([map.size, map.has(-1), set.has(-1)]).toEqual([150_001, false, false]);
  expect([String([...map]) === String([...plainMap]), String([...set]) === String([...plainSet])]).toEqual([
    true,
    true,
  ]);
});
