import type { Reporter, TestModule } from 'vitest/node';

const SHOWN = 15;

/** Ends a run of many files with the slowest. The CPU time leaves out what ran in sandboxes and services. */
export class FileTimes implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    if (modules.length < SHOWN) return;
    const files = modules.map((module) => {
      const { setupDuration, collectDuration, duration } = module.diagnostic();
      const seconds = (setupDuration + collectDuration + duration) / 1000;
      return { name: module.relativeModuleId, seconds, cpu: module.meta().cpuSeconds ?? 0 };
    });
    const total = (key: string) => files.reduce((sum, file) => sum + file[key], 0);
    const slowest = files
      .sort((a, b) => b.seconds - a.seconds)
      .slice(0, process.env.RELAY_TEST_TIMES ? undefined : SHOWN);
    const rows = [...slowest, { name: `all ${files.length} files`, seconds: total('seconds'), cpu: total('cpu') }];
    const cell = (seconds: number) => `${seconds.toFixed(0)} s`.padStart(8);
    console.log(
      ['    Time     CPU', ...rows.map(({ name, seconds, cpu }) => `${cell(seconds)}${cell(cpu)}  ${name}`)].join('\n'),
    );
  }
}
