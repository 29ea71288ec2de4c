import { knownSecrets } from '../agents/secrets.js';
import { type EvidenceFolder, openEvidence } from '../evidence/folder.js';
import { RECORD_SEALED, recordDir, sealRecord } from '../evidence/record.js';
import { sha256 } from '../model/digest.js';
import type { Runtime } from './runtime.js';

/** The evidence of one run of a plan or a thread, in `records/KIND/NAME/N/`. */
export class StepRecord {
  private constructor(
    private readonly runtime: Runtime,
    private readonly kind: 'plan' | 'thread',
    private readonly name: string,
    private readonly number: number,
    readonly evidence: EvidenceFolder,
  ) {}

  /** `number` counts the job's runs, so that none writes over another's record. */
  static async open(runtime: Runtime, kind: 'plan' | 'thread', name: string, number: number): Promise<StepRecord> {
    const evidence = openEvidence(recordDir(runtime.home, kind, name, number), await knownSecrets(runtime.config));
    return new StepRecord(runtime, kind, name, number, evidence);
  }

  get sandboxId(): string {
    return `${this.kind}-${sha256(this.name).slice(0, 12)}-${this.number}`;
  }

  /** Gives the hash of the record's attestation. A record that is already sealed stays as it is. */
  async seal(predicate: object, commit?: string): Promise<string> {
    const { home, store } = this.runtime;
    const { kind, name, number, evidence: folder } = this;
    const subject = `${kind}:${name}`;
    const sealed = store
      .entries({ subject, type: RECORD_SEALED })
      .find(({ data }) => data.path === `${kind}/${name}/${number}`);
    return (
      sealed?.data.attestation_sha256 ??
      (await sealRecord({ home, store, subject, folder, kind, commit, predicate })).sha256
    );
  }
}
