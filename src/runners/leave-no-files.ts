/** Runs `script`, and removes what it adds to the folder, so that nothing built from the base stands in for changed code. */
export function leavingNoFiles(script: string): string {
  return `untracked() { git -c core.quotePath=false ls-files --others --directory; }
kept=$(mktemp) && untracked >"$kept" || exit
${script}
untracked | grep -vxFf "$kept" | tr '\\n' '\\0' | xargs -0 -r rm -rf -- || exit`;
}
