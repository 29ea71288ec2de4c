/** Set by `.ci/run --full`. Without it, cases that repeat another with a different backend or project are sampled. */
export const FULL = Boolean(process.env.RELAY_TEST_FULL);
