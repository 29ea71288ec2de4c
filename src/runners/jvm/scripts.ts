import { AWK_XML } from '../reports/awk.js';
import { TOOLS } from '../tools.js';

/** Maven or Gradle, and the name of its wrapper. */
export interface BuildTool {
  program: string;
  wrapper: string;
}

/** A build's JVM ends before the optimising compiler pays. Without that, javac needs more stack for long expressions. */
export const SHORT_LIVED = '-XX:TieredStopAtLevel=1 -Xss16m';

/** A command may start with this, to run with the newest JDK that the system's packages have installed. */
export const WITH_NEWEST_JDK = 'JAVA_HOME=$(newest_jdk)';
const NEWEST_JDK = String.raw`newest_jdk() {
  for javac in /usr/lib/jvm/*/bin/javac; do
    home=$(dirname "$(dirname "$javac")")
    echo "$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release") $home"
  done | sort -n | tail -n 1 | cut -d' ' -f2-
}`;

/** Marks a folder whose wrapper has fetched its distribution. */
function markOf({ wrapper }: BuildTool): string {
  return `"${TOOLS}/wrappers$PWD/${wrapper}"`;
}

function wrapperOf({ wrapper }: BuildTool): string {
  return `$([ -x ${wrapper} ] || echo sh) ./${wrapper}`;
}

/** The project's wrapper has the right version, but downloads it from a host that may be out of reach. */
export function tryWrapper(tool: BuildTool): string {
  const { program, wrapper } = tool;
  return `if [ -f ${wrapper} ]; then
  if ${wrapperOf(tool)} --version; then mkdir -p ${markOf(tool)}
  else unwrapped="${wrapper} could not fetch its ${program}, so the machine's is used."; echo "$unwrapped"; fi
fi`;
}

/**
 * Runs `command`, in which the tool and its wrapper both stand for whichever setup chose, with `options` added. The
 * output is also kept in $log, and the exit status in $status.
 */
export function runLogged(tool: BuildTool, command: string, options: string[]): string {
  const { program, wrapper } = tool;
  return `${NEWEST_JDK}
${program}() {
  set -- "$@" ${options.join(' ')}
  if [ -d ${markOf(tool)} ]; then ${wrapperOf(tool)} "$@"; else command ${program} "$@"; fi
}
log=$(mktemp)
{ (
${command.replace(new RegExp(`(?<![^\\s;&|(])\\./${wrapper}(?!\\S)`, 'g'), program)}
) 2>&1; echo $? >"$log.status"; } | tee "$log"
status=$(cat "$log.status")`;
}

/**
 * An awk program that reads $log. Its `rules` call `fail(group, name, text)` for each failure that no report of the
 * runner's shows, and set `failed` for any other. The script then exits as a runner would.
 */
export function reportingBuildFailures(rules: string): string {
  return String.raw`awk '
  ${AWK_XML}
  function fail(group, name, text) {
    failed = 1
    if (!seen[group, name]++) print "<testcase classname=\"" xml(group) "\" name=\"" name "\"><failure>" xml(text) "</failure></testcase>"
  }
  BEGIN { print "<testsuite>" }
${rules}
  END { print "</testsuite>"; exit failed }
' "$log" >"$RELAY_REPORT" || status=1
exit $status
`;
}
