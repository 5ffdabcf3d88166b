// The protocol's own test client, which also holds each message that it gets to the schema.
// Uses none of Jest's globals, so benchmarks may use it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as net from "node:net";
import type { Readable, Writable } from "node:stream";
import * as tls from "node:tls";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import { Ajv } from "ajv";
import { Condition } from "../../protocols/runtime/async.js";
import { DapDecoder, encodeDap } from "../../protocols/wire/dap-framing.js";
import { cliPath } from "./cli.js";
import { shared, sharedFile } from "./needs.js";
import type { Stack } from "./stack.js";

const SCHEMA = "dap/debugAdapterProtocol.json";
const PATIENCE_MS = 40_000;

/** Without it, messages go unchecked. */
export const dapSchema = shared(SCHEMA);

let ajv: Ajv | undefined;

function loadSchema() {
  const between = (least: number, most: number) =>
    ({ type: "number", validate: (n: number) => n >= least && n <= most }) as const;
  const formats = {
    int32: between(-(2 ** 31), 2 ** 31 - 1),
    uint32: between(0, 2 ** 32 - 1),
    int64: between(-Infinity, Infinity),
    uint64: between(0, Infinity),
  };
  const { definitions } = JSON.parse(readFileSync(sharedFile(SCHEMA), "utf8"));
  return new Ajv({ strict: false, formats }).addSchema({ definitions }, "dap");
}

/** What the protocol's schema has against a response or an event, if anything. */
export function schemaFault(message: any): string | undefined {
  if (!dapSchema.present) return undefined;
  ajv ??= loadSchema();
  const capital = (name: string) => name.charAt(0).toUpperCase() + name.slice(1);
  const event = message.event?.startsWith("scopebus/") ? "" : capital(message.event ?? "");
  const response = message.success ? capital(message.command ?? "") : "Error";
  const name = message.type === "event" ? `${event}Event` : `${response}Response`;
  const validate = ajv.getSchema(`dap#/definitions/${name}`);
  if (validate?.(message)) return undefined;
  return `${name}: ${validate ? ajv.errorsText(validate.errors) : "unknown"} in ${JSON.stringify(message)}`;
}

/** Lines, or whole breakpoints, by the editor's path. */
export type Breakpoints = Record<string, (number | object)[]>;

export class DapClient extends DebugClient {
  /** All that was sent and received, in order. */
  readonly transcript: any[] = [];
  /** The answer to initialize, with what capabilities events have changed since. */
  capabilities: any;
  /** Resolves when the gateway has closed the connection. */
  readonly gone: Promise<unknown>;
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #token: string | undefined;
  readonly #changed = new Condition();
  readonly #untaken: any[] = [];
  readonly #faults: string[] = [];
  #threadId = 1;

  constructor(input: Readable, output: Writable, token?: string) {
    super("", "", "scopebus");
    [this.#input, this.#output, this.#token] = [input, output, token];
    this.gone = new Promise((resolve) => input.on("error", resolve).on("close", resolve));
    output.on("error", () => undefined);
    const [incoming, outgoing] = [new DapDecoder(), new DapDecoder()];
    input.on("data", (chunk) => [...incoming.push(chunk)].forEach((m) => this.#receive(m)));
    const write = (text: string) => {
      this.transcript.push(...outgoing.push(Buffer.from(text)));
      output.write(text);
    };
    this.connect(input, { write } as any);
  }

  /** The body of the response. A failure throws an error with the gateway's `code`. */
  async ask(command: string, args?: object): Promise<any> {
    const sent = this.send(command, args);
    const { seq } = this.transcript.at(-1);
    const response = await sent.catch(() => this.transcript.findLast((m) => m.request_seq === seq));
    this.#checkFaults();
    if (response.success) return response.body;
    throw Object.assign(new Error(response.message), response.body.error.variables);
  }

  /** Sends a message as it is, and waits for nothing. */
  sendRaw(message: object) {
    this.#output.write(encodeDap(message));
  }

  /** The body of the oldest such event that has not been taken yet, whenever it comes. */
  async take(event: string, fits: (body: any) => boolean = () => true): Promise<any> {
    const index = () => this.#untaken.findIndex((m) => m.event === event && fits(m.body));
    await this.#until(`no ${event} event came`, () => index() >= 0);
    return this.#untaken.splice(index(), 1)[0].body;
  }

  /** The bodies of all such events so far. */
  events(event: string) {
    return this.transcript.filter((m) => m.event === event).map(({ body }) => body);
  }

  /** The debug console so far. */
  output(category?: string) {
    const shown = this.events("output").filter((body) => !category || body.category === category);
    return shown.map(({ output }) => output).join("");
  }

  /** Resolves once the debug console has `text`. */
  sees(text: string) {
    return this.#until(`the console never showed "${text}"`, () => this.output().includes(text));
  }

  async initialize(more: object = {}) {
    this.capabilities = await this.ask("initialize", { adapterID: "scopebus", ...more });
  }

  /** Launches or attaches as an editor does, and gives the answers to its breakpoints. */
  async begin(
    request: "launch" | "attach",
    args: object,
    breakpoints: Breakpoints = {},
    filters?: string[],
  ) {
    if (!this.capabilities) await this.initialize();
    const answered = this.ask(request, { token: this.#token, ...args });
    const initialized = () => this.#untaken.some(({ event }) => event === "initialized");
    const failed = new AbortController();
    answered.catch(() => failed.abort());
    if (!(await this.#changed.until(initialized, PATIENCE_MS, failed.signal))) await answered;
    await this.take("initialized");

    const set = [];
    for (const [path, lines] of Object.entries(breakpoints))
      set.push(...(await this.breakAt(path, lines)));
    if (filters) await this.ask("setExceptionBreakpoints", { filters });
    await this.ask("configurationDone");
    await answered;
    return set;
  }

  async breakAt(path: string, lines: Breakpoints[string]) {
    const breakpoints = lines.map((line) => (typeof line === "number" ? { line } : line));
    return (await this.ask("setBreakpoints", { source: { path }, breakpoints })).breakpoints;
  }

  /** The next stopped event, with its top frame. */
  async stopped() {
    const stop = await this.take("stopped");
    this.#threadId = stop.threadId;
    const [frame] = (await this.ask("stackTrace", { threadId: stop.threadId })).stackFrames;
    return { ...stop, frame, line: frame.line };
  }

  /** Sends next, continue or the like for the thread that stopped last, and gives the stop. */
  async step(command: string) {
    await this.ask(command, { threadId: this.#threadId });
    return this.stopped();
  }

  /** The variables of a frame's first scope, by name. */
  async locals(frameId: number) {
    const [{ variablesReference }] = (await this.ask("scopes", { frameId })).scopes;
    const { variables } = await this.ask("variables", { variablesReference });
    return Object.fromEntries(variables.map((variable: any) => [variable.name, variable]));
  }

  /** Types a line into the debug console. */
  async type(expression: string): Promise<string> {
    return (await this.ask("evaluate", { expression, context: "repl" })).result;
  }

  /** Drops the connection without a word. Throws if any message was against the schema. */
  vanish() {
    this.#output.destroy();
    this.#input.destroy();
    this.#checkFaults();
  }

  #receive(message: any) {
    this.transcript.push(message);
    if (message.type === "event") this.#untaken.push(message);
    if (message.event === "capabilities") {
      this.capabilities = { ...this.capabilities, ...message.body.capabilities };
    }
    const fault = schemaFault(message);
    if (fault) this.#faults.push(fault);
    this.#changed.notify();
  }

  async #until(failure: string, holds: () => boolean) {
    const held = await this.#changed.until(holds, PATIENCE_MS);
    this.#checkFaults();
    if (held) return;
    const last = this.transcript.slice(-25).map((m) => JSON.stringify(m).slice(0, 400));
    throw new Error(`${failure}. The last messages:\n${last.join("\n")}`);
  }

  #checkFaults() {
    if (this.#faults.length > 0) throw new Error(this.#faults.splice(0).join("\n"));
  }
}

/** Over TCP, as the stack's owner unless given a token. With `ca`, over TLS. */
export async function connectDap(
  stack: Stack,
  options: { token?: string; port?: number; ca?: string } = {},
) {
  const { token = stack.discovery.token, port = stack.discovery.dapPort, ca } = options;
  const address = { host: "127.0.0.1", port };
  const socket = ca
    ? tls.connect({ ...address, ca, servername: "localhost" })
    : net.connect(address);
  await once(socket.setNoDelay(), ca ? "secureConnect" : "connect");
  return new DapClient(socket, socket, token);
}

/** On `scopebus dap`, which ends when the client disconnects or vanishes. */
export function spawnDap(stack: Stack, cwd = stack.temp.path) {
  const child = spawn(process.execPath, [cliPath, "dap"], {
    cwd,
    env: stack.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit").then(([code]) => code);
  return Object.assign(new DapClient(child.stdout, child.stdin), { exited });
}
