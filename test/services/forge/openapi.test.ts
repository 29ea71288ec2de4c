import { expect, test } from 'vitest';
import { Operation } from './openapi.js';

test("the fake's checks catch a request or a reply that GitHub's description does not allow", () => {
  const merge = new Operation('PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge');
  const ask = (body: object, query = '') =>
    merge.request('PUT', '/repos/a/b/pulls/1/merge', new URLSearchParams(query), body);
  expect(ask({ sha: 'a' })).toEqual({ owner: 'a', repo: 'b', pull_number: 1 });
  expect(() => ask({ head_commit_id: 'a' })).toThrow('head_commit_id');
  expect(() => ask({ merge_method: 'fast-forward' })).toThrow('merge_method');
  expect(() => ask({}, 'limit=1')).toThrow('limit');
  expect(() => merge.reply(200, { merged: 'yes' })).toThrow('merged');
});
