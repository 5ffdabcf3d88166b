import { debug, Disposable, StatusBarAlignment, window } from "vscode";

/** The body of the gateway's scopebus/status event. */
interface Status {
  sessionId: string;
  bench: string;
  role: "launched" | "attached" | "replay";
  controller: string | null;
  isInControl: boolean;
  past?: true;
}

/** Shows who controls the active session. A click takes control, or hands it back. */
export class StatusItem {
  readonly #item = window.createStatusBarItem("scopebus.status", StatusBarAlignment.Left);
  readonly #statuses = new Map<string, Status>();
  readonly #disposables = Disposable.from(
    this.#item,
    debug.onDidChangeActiveDebugSession(() => this.#draw()),
    debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }) => {
      if (event === "scopebus/status") this.#statuses.set(session.id, body as Status);
      this.#draw();
    }),
    debug.onDidTerminateDebugSession(({ id }) => {
      this.#statuses.delete(id);
      this.#draw();
    }),
  );

  async toggleControl(): Promise<void> {
    const expression = this.#active?.isInControl ? ".release" : ".take";
    await debug.activeDebugSession?.customRequest("evaluate", { expression, context: "repl" });
  }

  dispose(): void {
    this.#disposables.dispose();
  }

  get #active(): Status | undefined {
    return this.#statuses.get(debug.activeDebugSession?.id ?? "");
  }

  #draw(): void {
    if (!this.#active) return this.#item.hide();
    const { sessionId, bench, role, controller, isInControl, past } = this.#active;
    const holder = isInControl ? "you have control" : `${controller ?? "nobody"} has control`;
    const click = isInControl ? "Click to hand control back." : "Click to take control.";
    const place = past ? `$(history) ${bench}, in the past` : `$(pulse) ${bench}`;
    const live = { text: `${place}: ${holder}`, command: "scopebus.toggleControl" };
    const replay = { text: "$(history) replay", command: undefined };
    Object.assign(this.#item, role === "replay" ? replay : live, {
      name: "scopebus",
      tooltip: role === "replay" ? sessionId : `${sessionId}. ${click}`,
    });
    this.#item.show();
  }
}
