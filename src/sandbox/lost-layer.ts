import { EnvironmentError } from '../model/errors.js';

/** A layer that was found is no longer whole. Whoever prepares the base next makes it again. */
export class LostLayer extends EnvironmentError {
  constructor() {
    super('The prepared base was damaged or removed while in use, and has to be made again.', {
      fix: "If this happens often, raise `limits.cache`, and see that nothing else cleans the home's sandboxes folder.",
    });
  }
}
