/** Why a script does not compile, and where. */
export class Fault extends Error {
  readonly offset: number;

  constructor(offset: number, reason: string) {
    super(reason);
    this.offset = offset;
  }

  /** Takes acorn's errors, whose messages end with a position of their own. */
  static from(thrown: unknown): Fault {
    if (thrown instanceof Fault) return thrown;
    const { pos = 0, message } = thrown as { pos?: number; message: string };
    return new Fault(pos, `${message.replace(/ \(\d+:\d+\)$/, "")}.`);
  }
}
