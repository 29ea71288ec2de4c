import { junitReader, plainCase } from './readers.js';
import type { Reader, TestCase } from './report.js';

/** An awk function that escapes text for JUnit, for the runners whose output Relay turns into a report itself. */
export const AWK_XML = String.raw`function xml(text) { gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text); gsub(/>/, "\\&gt;", text); gsub(/"/, "\\&quot;", text); return text }`;

/** Reads such a report, in which `[build failed]` stands for code that did not compile. */
export const readAwkReport: Reader = junitReader({
  toCase(element): TestCase {
    const one = plainCase(element);
    return element.name === '[build failed]' ? { ...one, standIn: 'load' } : one;
  },
});
