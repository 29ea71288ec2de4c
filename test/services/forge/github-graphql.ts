import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { exported } from '../support/environment.js';
import type { GithubState } from './github-state.js';

const folder = exported('RELAY_TEST_GITHUB_GRAPHQL', 'github');
const { buildClientSchema, graphql } = createRequire(`${folder}/`)('graphql');
const schema = buildClientSchema(
  JSON.parse(readFileSync(`${folder}/node_modules/@octokit/graphql-schema/schema.json`, 'utf8')),
  { assumeValid: true },
);

/** Runs a query on GitHub's own schema. It throws where the query or the answer breaks that. */
export async function answerQuery(github: GithubState, { query, variables }) {
  const repository = {
    mergeQueue: ({ branch }) => (github.classicOn(branch)?.queue ? { id: 'queue' } : null),
    ref({ qualifiedName }) {
      const rule = github.classicOn(qualifiedName.replace('refs/heads/', ''));
      // It tells only of rules that bind the viewer.
      return {
        refUpdateRule:
          rule && !github.isExempt(rule)
            ? {
                requiredApprovingReviewCount: rule.approvals ?? 0,
                requiresLinearHistory: rule.linear === true,
                requiresSignatures: rule.signed === true,
              }
            : null,
      };
    },
    issue({ number }) {
      const { editedAt, renamedAt } = github.issues.get(number);
      const nodes = renamedAt ? [{ __typename: 'RenamedTitleEvent', createdAt: renamedAt }] : [];
      return { lastEditedAt: editedAt, timelineItems: { nodes } };
    },
  };
  const answer = await graphql({ schema, source: query, variableValues: variables, rootValue: { repository } });
  if (answer.errors) throw new Error(String(answer.errors));
  return answer;
}
