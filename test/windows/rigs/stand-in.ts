// The test's end of one running stand-in host program.
import type { Socket } from "node:net";
import { messageOf, type BrokerError } from "../../../protocols/errors.js";
import { membersOf, type Members } from "./dialects.js";
import { ScriptRunner } from "./script-runner.js";
import { send } from "./wire.js";

export type ControlSpec = [
  className: string,
  id: number,
  text: string,
  style?: number,
  items?: string[],
];

const E_FAIL = 0x80004005;
const ERROR_TIMEOUT = 0x800705b4;

export class StandIn {
  readonly runner = new ScriptRunner(this);
  /** Tests may replace one, to make the host misbehave. */
  readonly members: Members = membersOf(this.runner);
  /** Each COM call that it got: the member's name, then the arguments. */
  readonly calls: unknown[][] = [];
  /** Its main window was closed, so it had the chance to save its settings. */
  leftInGoodOrder = false;
  readonly exited: Promise<unknown>;
  readonly #orders = new Map<number, (results: any[]) => void>();
  #lastOrder = 0;

  constructor(
    private readonly socket: Socket,
    readonly pid: number,
    readonly mainWindow: number,
  ) {
    this.exited = new Promise((resolve) => socket.once("close", resolve)).then(() =>
      this.runner.stop(),
    );
  }

  /** Resolves, with its results, once the host has carried it out. */
  order(name: string, ...args: unknown[]) {
    send(this.socket, [name, ++this.#lastOrder, ...args]);
    return new Promise<any[]>((resolve) => this.#orders.set(this.#lastOrder, resolve));
  }

  fire(event: string, ...args: unknown[]) {
    return this.order("fire", event, args);
  }

  /** Resolves when it is closed, to the button's id and then each control's text. */
  showForm(title: string, controls: ControlSpec[]) {
    const described = controls.map(([kind, id, text, style = 0, items = []]) => [
      kind,
      id,
      text,
      style,
      items,
    ]);
    return this.order("form", title, described);
  }

  /** It ends itself with TerminateProcess when its socket closes, hung or not. */
  async kill() {
    this.socket.end();
    // Wine has been seen not to close its side. The prefix is ended with the suite in any case.
    const insist = setTimeout(() => this.socket.destroy(), 10_000);
    await this.exited;
    clearTimeout(insist);
  }

  async receive([kind, id, ...rest]: any[]) {
    if (kind === "goodbye") return void (this.leftInGoodOrder = true);
    if (kind === "done") {
      this.#orders.get(id)?.(rest);
      return void this.#orders.delete(id);
    }
    this.calls.push(rest);
    const [member, ...args] = rest;
    try {
      const { result, out } = (await this.members[member](...args)) ?? {};
      send(this.socket, ["reply", id, 0, result, out]);
    } catch (error) {
      const code = (error as BrokerError).code === "TIMEOUT" ? ERROR_TIMEOUT : E_FAIL;
      send(this.socket, ["reply", id, code, messageOf(error), undefined]);
    }
  }
}
