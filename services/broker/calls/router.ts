import { BrokerError } from "../../../protocols/errors.js";
import { timeouts } from "../../../protocols/limits.js";
import { operationNamed, workTimeMs } from "../../../protocols/operations/index.js";
import { NoAnswer } from "../../../protocols/transport/bus.js";
import { checkMayRunCode, runsCode } from "./authorize.js";
import type { Benches } from "../benches/benches.js";
import { notOurs } from "../benches/owned-bench.js";
import { followWaveform } from "../benches/waveforms.js";
import type { Call, RunCall } from "./call.js";
import type { InFlight } from "./in-flight.js";
import { CommandFailure, outcomeUnknown } from "../store/outcomes.js";
import type { Peers } from "./peers.js";
import type { LogRefusal } from "./refusals.js";

type Arguments = Record<string, unknown>;

/** A call on its way to the broker that owns its bench. It has been authorised already. */
interface Forwarded extends Omit<Call, "operation" | "author" | "signal" | "progress"> {
  operation: string;
  args: Arguments;
}

interface RouterNeeds {
  /** Gives a call to its handler on this broker. */
  handle: RunCall;
  benches: Benches;
  peers: Peers;
  inFlight: InFlight;
  logRefusal: LogRefusal;
}

const FORWARD_TRIES = 4;

/** Runs a call on the broker that owns its bench. */
export class Router {
  readonly #needs: RouterNeeds;

  constructor(needs: RouterNeeds) {
    this.#needs = needs;
    needs.peers.answer("call", (question) => this.#runForPeer(question as Forwarded));
  }

  async run(call: Call, args: Arguments): Promise<unknown> {
    if (call.bench === undefined) return this.#handle(call, args);
    for (let tries = 0; tries < FORWARD_TRIES; tries++) {
      const owner = await this.#needs.benches.owner(call.bench);
      if (typeof owner !== "string") return this.#handle(call, args);
      const answer = await this.#forward(owner, call, args);
      if (answer) return answer.result;
      this.#needs.peers.forget(owner);
      await (await this.#needs.benches.log(call.bench)).journal.refresh();
    }
    throw notOurs(call.bench);
  }

  /** Undefined if that broker is gone or is not the owner, so that nothing was done. */
  async #forward(
    broker: string,
    call: Call,
    args: Arguments,
  ): Promise<{ result: unknown } | undefined> {
    const { operation, author, signal, progress, ...rest } = call;
    const question: Forwarded = { ...rest, operation: operation.name, args };
    const waitMs = workTimeMs(operation, args) + timeouts.callMs;
    const cancel = (): void => this.#needs.inFlight.cancelEverywhere(call.caller.user, call.id);
    signal.addEventListener("abort", cancel);
    try {
      const answer = await this.#needs.peers.askWhileAlive(broker, "call", question, waitMs);
      return (answer as { result: unknown } | null) ?? undefined;
    } catch (error) {
      // The owner has logged its own refusal.
      if (error instanceof BrokerError) throw new CommandFailure(error);
      if (error instanceof NoAnswer && !error.mayHaveArrived) return undefined;
      throw operation.effect === "reads" ? notOurs(call.bench ?? "") : outcomeUnknown();
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }

  async #runForPeer({ operation, args, ...rest }: Forwarded): Promise<{ result: unknown } | null> {
    const { benches, inFlight, logRefusal } = this.#needs;
    if (typeof (await benches.owner(rest.bench ?? "")) === "string") return null;
    return inFlight.run({ ...rest, operation: operationNamed(operation) }, async (call) => {
      try {
        return { result: await this.#handle(call, args) };
      } catch (error) {
        await logRefusal({ ...call, operation }, error);
        throw error;
      }
    });
  }

  async #runOnWorker(call: Call, args: Arguments): Promise<unknown> {
    const bench = this.#needs.benches.require(call.bench);
    const result = await bench.run(call, args);
    await followWaveform(bench, call, args);
    return result;
  }

  #handle(call: Call, args: Arguments): unknown {
    const { operation, caller } = call;
    const bench = this.#needs.benches.ours(call.bench ?? "");
    // Checked here, since only a bench's owner is sure to know what its worker last said.
    if (runsCode(operation)) checkMayRunCode(caller, this.#needs.benches.require(call.bench));
    bench?.leases.touch(caller.user);
    if (operation.target === "worker") return this.#runOnWorker(call, args);
    return this.#needs.handle(call, args);
  }
}
