import { setTimeout as delay } from "node:timers/promises";
import { BrokerError } from "../../protocols/errors.js";
import type { AcquisitionAction, AcquisitionState } from "../../protocols/model/instruments.js";
import { act, POLL_MS } from "./acquisition.js";
import type { ConnectedInstrument } from "./identify.js";

interface Arming {
  /** This is remembered because most scopes forget a trigger once they have reported it. */
  hasTriggered: boolean;
  /** A capture was waiting for the record, and gave up. */
  wasMissed: boolean;
  hasFailedRead?: true;
}

/** Follows a single acquisition from its arming until it is read, across calls and connections. */
export class UnreadRecord {
  #arming: Arming | undefined;

  /** To run or to arm is to ask for the record to be replaced. */
  async act(scope: ConnectedInstrument, action: AcquisitionAction): Promise<AcquisitionState> {
    if (action === "run" || action === "single") this.forget();
    // A scope need not report a forced trigger as a trigger.
    if (action === "force" && this.#arming && (await scope.driver.state(scope.scpi)) !== "stopped")
      this.#arming.hasTriggered = true;
    const state = await act(scope, action);
    if (action === "single") this.#arming = { hasTriggered: false, wasMissed: false };
    return state;
  }

  /** "none" if nothing was armed, or if the scope has stopped with no trigger. */
  async look(scope: ConnectedInstrument): Promise<"none" | "awaited" | "held"> {
    const arming = this.#arming;
    if (!arming) return "none";
    if ((await scope.driver.state(scope.scpi)) !== "stopped") return "awaited";
    arming.hasTriggered ||= await scope.driver.hasTriggered(scope.scpi);
    return arming.hasTriggered ? "held" : "none";
  }

  /**
   * Ends an earlier wait, and gives whether it has left a record. The wait cannot simply go on,
   * because someone may have set the scope running since, and then no trigger would stop it.
   */
  async settle(scope: ConnectedInstrument, timeoutMs: number): Promise<boolean> {
    const { driver, scpi } = scope;
    const found = await this.look(scope);
    if (found !== "awaited") return found === "held";
    // A scope that has just triggered runs on until its screen is full.
    const screenMs =
      1000 * driver.divisions * ((await driver.timebase.secondsPerDiv.read(scpi)) ?? 0);
    const giveUpAt = performance.now() + Math.min(screenMs, timeoutMs);
    while ((await driver.state(scpi)) === "running") {
      if (performance.now() > giveUpAt) return false;
      await delay(POLL_MS);
    }
    await act(scope, "stop");
    return (await this.look(scope)) === "held";
  }

  /** The next capture reads the record again, but only once, since the record itself may be at fault. */
  markFailedRead(): void {
    if (!this.#arming || this.#arming.wasMissed) return;
    if (this.#arming.hasFailedRead) this.forget();
    else this.#arming.hasFailedRead = true;
  }

  markMissed(): void {
    if (this.#arming) this.#arming.wasMissed = true;
  }

  /** A change of settings can erase or rescale the record, and makes it no answer to the next capture. */
  async beforeChange(scope: ConnectedInstrument): Promise<void> {
    if (!this.#arming?.wasMissed || (await this.look(scope)) !== "held") return this.forget();
    throw new BrokerError(
      "INVALID_ARGUMENT",
      "The scope holds a record that triggered after the last capture gave up. Nothing was changed.",
      {
        remedy:
          'Read it with device_capture, or discard it with device_acquisition and the action "run". Then repeat this call.',
      },
    );
  }

  forget(): void {
    this.#arming = undefined;
  }
}
