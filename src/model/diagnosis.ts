/** One line of `relay doctor`. A `problem` stops launching; a `warning` does not. */
export interface Diagnosis {
  topic: string;
  level: 'ok' | 'warning' | 'problem';
  message: string;
  /** The command or the lines that mend it. */
  fix?: string;
  /** Set where no change could pass, unless it mends this too. */
  unready?: true;
}

/** A diagnosis whose topic the caller gives. */
export type Remark = Omit<Diagnosis, 'topic'>;
